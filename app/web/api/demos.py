"""The `/lessons` routes, which run the demos of the "How it works" page."""

import json
from typing import Annotated, Literal

from fastapi import APIRouter
from fastapi.responses import StreamingResponse
from pydantic import Field

from ...library import demos
from ..dependencies import RequestContext
from ..schemas import Seed, StrictModel

router = APIRouter(tags=["lessons"])

Probability = Annotated[float, Field(ge=0, le=1)]


class CrossoverDemoRequest(StrictModel):
    """The seed and the operator probabilities of the crossover demo."""

    seed: Seed = Field("1", description="Determines the parents")
    brood: int = Field(0, ge=0, le=1_000_000_000, description="Index of the batch of children")
    mutation: Probability = Field(0.1, description="Probability that each codon is replaced")
    crossover: Probability = Field(0.7, description="Probability that a child has codons of both parents")


class SearchDemoRequest(StrictModel):
    """The benchmark problem to solve, with the selection and the seed to use."""

    problem: Literal["knapsack", "ant"]
    selection: Literal["tournament", "roulette", "sus"] = "tournament"
    seed: Seed = "1"


class NdjsonResponse(StreamingResponse):
    """A stream of JSON objects, one per line."""

    media_type = "application/x-ndjson"


@router.post("/lessons/gradients", name="gradients")
def run_crossover_demo(body: CrossoverDemoRequest) -> demos.CrossoverDemo:
    """Return two radial gradients and six children, with the origin of each codon."""
    return demos.run_crossover_demo(str(body.seed), body.brood, body.mutation, body.crossover)


@router.post("/lessons/runs", response_class=NdjsonResponse, status_code=200, name="run")
def run_search_demo(context: RequestContext, body: SearchDemoRequest) -> NdjsonResponse:
    """Stream a line of JSON for each generation, then one with `solved`. Disconnect to stop the run."""
    reports = demos.run_search_demo(context.executor, body.problem, body.selection, str(body.seed))
    return NdjsonResponse(f"{json.dumps(report)}\n" for report in reports)
