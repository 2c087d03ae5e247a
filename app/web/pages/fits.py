"""The pages that create a fit and show its progress."""

from dataclasses import asdict
from functools import partial

from fastapi import APIRouter, Request, Response

from ...fitting.options import FitOptions
from ...fitting.target import get_background_colour
from ...services import fits, grammars
from ...settings import get_settings
from ..dependencies import RequestContext
from .pagination import PageNumber, load_list_page
from .templates import render_page

router = APIRouter()

PAGE_SIZE = 18


@router.get("/fit")
def show_new_fit(request: Request, context: RequestContext, page_number: PageNumber = 1) -> Response:
    """Render the form that creates a fit, and page `page_number` of the user's fits."""
    return render_page(
        request,
        "fit/new_fit.html",
        grammars=grammars.list_grammars(context),
        page=load_list_page(partial(fits.list_fits, context), page_number, PAGE_SIZE),
        settings=get_settings(),
    )


@router.get("/fit/{id}")
def show_fit_progress(request: Request, context: RequestContext, id: str) -> Response:
    """Render the progress and result of fit `id`."""
    fit = fits.get_fit(context, id)
    options = FitOptions.from_public_options(**fit.options)
    background = None if options.keeps_transparency else get_background_colour(options)
    return render_page(request, "fit/progress.html", fit=asdict(fit), background=background)
