"""API routes for the editor: validating, converting and sampling a grammar text, and inspecting a design."""

from collections.abc import Sequence
from pathlib import PurePath
from typing import Annotated, Any

from fastapi import APIRouter, Response
from pydantic import AfterValidator, BaseModel, Field

from ...design import batch
from ...design.style import Style
from ...errors import InputError
from ...grammar.values import CODON_COUNT
from ...services import designs, editor, grammar_loading, grammars, inspector
from ...services.context import ServiceContext
from ...services.designs import DesignEntry
from ...services.editor import GrammarText, SampleResult, ValidationResult
from ..dependencies import RequestContext
from ..responses import SvgResponse, create_picture_response
from ..schemas import Codons, Seed, ShortText, StrictModel, configure_example

router = APIRouter(tags=["workbench"])

EXAMPLE_GRAMMAR = """dot : '<svg viewBox="0 0 20 20"><circle cx="10" cy="10" r="' 2..9 '"/></svg>';"""


def _require_encodable(text: str) -> str:
    text.encode()  # raises ValueError for a lone surrogate
    return text


EncodableText = Annotated[str, AfterValidator(_require_encodable)]


class GrammarTextRequest(StrictModel):
    """The text of a grammar that need not be stored."""

    model_config = configure_example(text=EXAMPLE_GRAMMAR, name="dot.ebnf")

    text: EncodableText
    name: ShortText = Field(
        "Untitled", description="Its extension selects the notation, which is otherwise detected"
    )
    start: ShortText = Field("", description="The start rule. Empty selects the notation's default")

    def to_grammar_text(self) -> GrammarText:
        """Convert to the services' type, with `name` sanitised."""
        return GrammarText(self.text, grammars.sanitise_file_name(self.name), self.start)


class DesignReference(StrictModel):
    """A design of a `source` text or a `grammar`, or a stored `design`, whose codons are the default."""

    model_config = configure_example(grammar="geometric", seed="moss")

    source: GrammarTextRequest | None = None
    grammar: ShortText | None = Field(None, examples=["geometric"])
    design: ShortText | None = None
    parameters: dict[str, Any] = Field({})
    seed: Seed | None = None
    codons: Codons | None = None

    def resolve_design(self, context: ServiceContext) -> tuple[Style, str | Sequence[int]]:
        """Return the style and the seed or codons that the fields specify."""
        if [self.source, self.grammar, self.design].count(None) != 2:
            raise InputError("Give exactly one of source, grammar and design.")
        seed, codons = None if self.seed is None else str(self.seed), self.codons
        if self.design is not None:
            style, design = designs.load_design(context, self.design)
            if self.parameters:
                style = grammar_loading.build_style(
                    context,
                    grammar_loading.load_source(context, style.source),
                    style.parameters | self.parameters,
                )
            codons = design.codons if seed is None and codons is None else codons
        elif self.source:
            style = grammar_loading.build_style(
                context, self.source.to_grammar_text().parse_grammar(context), self.parameters
            )
        else:
            style = grammar_loading.build_style(
                context, grammars.load_grammar(context, str(self.grammar)), self.parameters
            )
        return style, batch.list_batch_inputs(seed, codons)[0]


class CodonEditRequest(StrictModel):
    """A new value for one codon."""

    position: int = Field(ge=0, description="The codon's index in the chromosome")
    codon: int = Field(ge=0, lt=CODON_COUNT)
    keep_rest: bool = Field(True, description="Keep all other choices, even if their codons must move")


class InspectionRequest(DesignReference):
    """A design to inspect, after an optional `edit`."""

    model_config = configure_example(grammar="geometric", seed="moss", edit={"position": 0, "codon": 7})

    edit: CodonEditRequest | None = None


class DependencyRequest(DesignReference):
    """A design and one node of its parse tree."""

    model_config = configure_example(grammar="geometric", seed="moss", node=1)

    node: int = Field(ge=0, description="An index into the inspection's nodes")


class ParseNode(BaseModel):
    """A branch has a `value`. A choice has the `position` of its codon, a `count` and a `meaning`."""

    kind: str = Field(description="A branch is a rule, value or turn; a choice is an option or number")
    rule: str
    depth: int
    value: str | None = None
    position: int | None = None
    count: int | None = None
    meaning: str | None = None
    elements: list[int] | None = Field(None, description="The half-open range of `data-element`")


class Inspection(BaseModel):
    """A design with its parse tree. If its text is not a valid picture, `problem` gives the reason."""

    svg: str | None
    caption: str
    notes: list[str]
    text: str | None
    problem: str | None
    codons: list[int]
    nodes: list[ParseNode] = Field(description="In depth-first order")


class DependentElements(BaseModel):
    """The `data-element` numbers of the elements that depend on a node."""

    elements: list[int]


class Conversion(BaseModel):
    """A grammar in weighted EBNF, and a file name for it."""

    name: str
    text: str


@router.post("/checks", name="check")
def validate_grammar(context: RequestContext, body: GrammarTextRequest) -> ValidationResult:
    """Validate a grammar text. An error is a 422 with its line.

    If the start rule draws nothing, `drawing_start` names a rule that does.
    """
    return editor.validate_grammar(context, body.to_grammar_text())


@router.post("/conversions", name="convert")
def convert_grammar(context: RequestContext, body: GrammarTextRequest) -> Conversion:
    """Convert a grammar text to weighted EBNF that gives the same pictures from the same codons."""
    grammar_text = body.to_grammar_text()
    return Conversion(
        name=f"{PurePath(grammar_text.name).stem}.ebnf", text=editor.convert_to_ebnf(context, grammar_text)
    )


@router.post("/samples", name="sample")
def generate_sample(context: RequestContext, body: DesignReference) -> SampleResult:
    """Generate one design. Output that is not a picture is returned as `text`, with a `problem`."""
    return editor.generate_sample(context, *body.resolve_design(context))


@router.post("/inspections", response_model=Inspection, name="inspect")
def inspect_design(context: RequestContext, body: InspectionRequest) -> Response:
    """Return the parse tree and codons of a design, after applying `edit` if it is given."""
    edit = inspector.CodonEdit(**body.edit.model_dump()) if body.edit else None
    return Response(
        inspector.inspect_design(context, *body.resolve_design(context), edit), media_type="application/json"
    )


@router.post("/inspections/reach", name="reach")
def list_dependent_elements(context: RequestContext, body: DependencyRequest) -> DependentElements:
    """List the elements that change with the choices of `node`, for a node that has no `elements`."""
    return DependentElements(
        elements=inspector.list_dependent_elements(context, *body.resolve_design(context), body.node)
    )


@router.post("/inspections/picture.svg", response_class=SvgResponse, name="export")
def export_design(context: RequestContext, body: DesignReference) -> Response:
    """Return the SVG of a design, with its metadata."""
    return create_picture_response(
        context.executor.run(batch.generate_export, *body.resolve_design(context)), "svg"
    )


@router.post("/inspections/design", status_code=201, name="keep")
def save_design(context: RequestContext, body: DesignReference) -> DesignEntry:
    """Store a design, so that a lineage can start from it."""
    return inspector.save_design(context, *body.resolve_design(context))
