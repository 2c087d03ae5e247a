"""The tutorial page ("How it works"), with interactive demos of evolution."""

from fastapi import APIRouter, Request, Response

from ...library import ant, demos, knapsack
from .templates import render_page

router = APIRouter()


@router.get("/how")
def show_tutorial(request: Request) -> Response:
    """Render the crossover, knapsack and ant demos in their initial states."""
    trail_svg = ant.walk("left", 0).svg
    return render_page(
        request, "tutorial/tutorial.html", ant=ant, knapsack=knapsack, demos=demos, trail_svg=trail_svg
    )
