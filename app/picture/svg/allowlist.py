"""The allow-list of SVG elements, with the permitted children and attribute types of each."""

from typing import NamedTuple

from . import attribute_types as types
from .attribute_types import AttributeType, create_keyword_type, create_pattern_type, create_union_type
from .css_keywords import CSS_WIDE_KEYWORDS

Attributes = dict[str, AttributeType]


def _assign_type(attribute_type: AttributeType, names: str) -> Attributes:
    """Map each of the space-separated attribute `names` to `attribute_type`."""
    return dict.fromkeys(names.split(), attribute_type)


def _split_names(names: str) -> frozenset[str]:
    return frozenset(names.split())


_BLEND_MODES = create_keyword_type(
    "normal multiply screen overlay darken lighten color-dodge color-burn hard-light soft-light difference"
    " exclusion hue saturation color luminosity"
)
_BASELINES = create_keyword_type(
    "auto baseline alphabetic ideographic middle central mathematical hanging text-before-edge"
    " text-after-edge before-edge after-edge"
)
_POSITION = r"(?:left|right|top|bottom|center|-?[0-9]{0,7}\.?[0-9]{1,20}(?:px|%)?)"
_UNITS = create_keyword_type("userSpaceOnUse objectBoundingBox")
_FILL_RULES = create_keyword_type("nonzero evenodd")
_NOT_CSS_WIDE = rf"(?! *+(?i:{'|'.join(sorted(CSS_WIDE_KEYWORDS))}) *+\Z)"
_IDENTIFIER = create_pattern_type(_NOT_CSS_WIDE + "[a-zA-Z-]{1,30}")
_TOKEN_LIST = create_pattern_type(r"[a-zA-Z0-9_, -]{0,200}")

# Presentation attributes, which are also CSS properties.
PROPERTIES: Attributes = {
    **_assign_type(types.PAINT, "fill stroke"),
    **_assign_type(types.COLOUR, "color stop-color flood-color lighting-color"),
    **_assign_type(types.FRACTION, "opacity fill-opacity stroke-opacity stop-opacity flood-opacity"),
    **_assign_type(types.REFERENCE, "clip-path mask marker-start marker-mid marker-end"),
    **_assign_type(_FILL_RULES, "fill-rule clip-rule"),
    **_assign_type(_BASELINES, "dominant-baseline alignment-baseline"),
    **_assign_type(
        create_union_type(types.LENGTH, create_keyword_type("normal")), "letter-spacing word-spacing"
    ),
    **_assign_type(
        _IDENTIFIER, "shape-rendering text-rendering image-rendering display font-stretch unicode-bidi"
    ),
    "filter": types.FILTER,
    "transform": types.TRANSFORM,
    "transform-origin": create_pattern_type(f"{_POSITION}(?: {_POSITION})?"),
    "stroke-width": types.NON_NEGATIVE_LENGTH,
    "stroke-dasharray": types.DASH_ARRAY,
    "stroke-dashoffset": types.LENGTH,
    "stroke-miterlimit": create_pattern_type(r"[1-9][0-9]{0,6}(?:\.[0-9]++)?"),
    "stroke-linecap": create_keyword_type("butt round square"),
    "stroke-linejoin": create_keyword_type("miter round bevel"),
    "paint-order": create_pattern_type("normal|(?:(?:fill|stroke|markers) ?){1,3}"),
    "visibility": create_keyword_type("visible hidden collapse"),
    "overflow": create_keyword_type("visible hidden scroll auto"),
    "mask-type": create_keyword_type("luminance alpha"),
    "color-interpolation-filters": create_keyword_type("auto sRGB linearRGB"),
    "font-family": create_pattern_type(_NOT_CSS_WIDE + r"[\w ,'\".+-]{1,500}"),
    "font-size": types.FONT_SIZE,
    "font-style": create_keyword_type("normal italic oblique"),
    "font-variant": create_keyword_type("normal small-caps"),
    "font-weight": create_keyword_type("normal bold bolder lighter 100 200 300 400 500 600 700 800 900"),
    "text-anchor": create_keyword_type("start middle end"),
    "text-decoration": create_pattern_type("none|(?:(?:underline|overline|line-through) ?){1,3}"),
    "baseline-shift": create_union_type(types.LENGTH, create_keyword_type("baseline sub super")),
    "direction": create_keyword_type("ltr rtl"),
    "writing-mode": create_keyword_type("lr lr-tb rl rl-tb tb tb-rl horizontal-tb vertical-rl vertical-lr"),
}
# CSS properties with no presentation attribute. They remain in `style`.
STYLE_ONLY_PROPERTIES: Attributes = {
    "mix-blend-mode": _BLEND_MODES,
    "isolation": create_keyword_type("auto isolate"),
    "font-kerning": create_keyword_type("auto normal none"),
    "transform-box": create_keyword_type("fill-box stroke-box view-box content-box border-box"),
}
GEOMETRY_PROPERTIES = _split_names("x y width height cx cy r rx ry")  # settable by CSS on a shape

_CORE: Attributes = {
    "id": types.IDENTIFIER,
    **_assign_type(types.FREE_TEXT, "class aria-label"),
    **_assign_type(_TOKEN_LIST, "role aria-hidden lang xml:lang systemLanguage"),
    **_assign_type(create_pattern_type(r"[\w .:-]*"), "aria-labelledby aria-describedby"),
    "xml:space": create_keyword_type("default preserve"),
}
_ORIGIN = _assign_type(types.LENGTH, "x y")
_BOX = _ORIGIN | _assign_type(types.SIZE, "width height")
_CENTRE = _assign_type(types.LENGTH, "cx cy")
_ENDPOINTS = _assign_type(types.LENGTH, "x1 y1 x2 y2")
_ASPECT_RATIO = {
    "preserveAspectRatio": create_pattern_type("none|xM(?:in|id|ax)YM(?:in|id|ax)(?: meet| slice)?")
}
_VIEW = _ASPECT_RATIO | {"viewBox": types.VIEW_BOX}
_HREF = {"href": AttributeType(types.reject_value)}  # validated by `Sanitiser._set_href`
_GRADIENT = _HREF | {
    "gradientUnits": _UNITS,
    "gradientTransform": types.TRANSFORM,
    "spreadMethod": create_keyword_type("pad reflect repeat"),
}
_TEXT_LENGTH = {"textLength": types.SIZE, "lengthAdjust": create_keyword_type("spacing spacingAndGlyphs")}
_TEXT = _assign_type(types.LENGTH_LIST, "x y dx dy") | {"rotate": types.NUMBER_LIST} | _TEXT_LENGTH
_PRIMITIVE = _BOX | _assign_type(types.IDENTIFIER, "in result")
_TWO_INPUTS = _PRIMITIVE | {"in2": types.IDENTIFIER}
_LIGHTING = _PRIMITIVE | {"surfaceScale": types.NUMBER_VALUE, "kernelUnitLength": types.NUMBER_LIST}
_EDGE_MODE = {"edgeMode": create_keyword_type("duplicate wrap none")}
_TRANSFER = _assign_type(types.NUMBER_VALUE, "slope intercept amplitude exponent offset") | {
    "type": create_keyword_type("identity table discrete linear gamma"),
    "tableValues": types.NUMBER_LIST,
}
_TIMING = _HREF | {
    **_assign_type(create_pattern_type(r"[\w .:;+()-]{1,2000}"), "begin end"),
    **_assign_type(create_pattern_type(r"[0-9:.]{1,20}(?:h|min|s|ms)?|indefinite"), "dur repeatDur min max"),
    **_assign_type(create_pattern_type(r"[0-9eE .,;-]++"), "keyTimes keySplines keyPoints"),
    **_assign_type(
        types.FREE_TEXT, "values from to by"
    ),  # validated against the type of the animated attribute
    "attributeType": create_keyword_type("CSS XML auto"),
    "repeatCount": create_union_type(types.NUMBER_VALUE, create_keyword_type("indefinite")),
    "restart": create_keyword_type("always whenNotActive never"),
    "fill": create_keyword_type("freeze remove"),
    "calcMode": create_keyword_type("discrete linear paced spline"),
    "additive": create_keyword_type("replace sum"),
    "accumulate": create_keyword_type("none sum"),
}
_ATTRIBUTE_ANIMATION = _TIMING | {"attributeName": types.IDENTIFIER}
_ANGLE = create_pattern_type(
    r"auto|auto-reverse|auto-start-reverse|-?[0-9]{0,7}\.?[0-9]{1,20}(?:deg|rad|grad)?"
)

SHAPE_TAGS = _split_names("rect circle ellipse line polyline polygon path")
GRAPHICS_TAGS = SHAPE_TAGS | _split_names("text use image")
GROUP_TAGS = _split_names("svg g a switch")
GRADIENT_TAGS = _split_names("linearGradient radialGradient")
ANIMATION_TAGS = _split_names("animate set animateTransform animateMotion animateColor")
TEXT_CONTENT_TAGS = _split_names("text tspan textPath title desc")

_FILTER_PRIMITIVES: dict[str, Attributes] = {
    "feBlend": _TWO_INPUTS | {"mode": _BLEND_MODES},
    "feColorMatrix": _PRIMITIVE
    | {
        "type": create_keyword_type("matrix saturate hueRotate luminanceToAlpha"),
        "values": types.NUMBER_LIST,
    },
    "feComponentTransfer": _PRIMITIVE,
    "feComposite": _TWO_INPUTS
    | _assign_type(types.NUMBER_VALUE, "k1 k2 k3 k4")
    | {"operator": create_keyword_type("over in out atop xor arithmetic")},
    "feConvolveMatrix": _PRIMITIVE
    | _EDGE_MODE
    | _assign_type(types.NUMBER_LIST, "order kernelMatrix divisor bias targetX targetY kernelUnitLength")
    | {"preserveAlpha": create_keyword_type("true false")},
    "feDiffuseLighting": _LIGHTING | {"diffuseConstant": types.NUMBER_VALUE},
    "feDisplacementMap": _TWO_INPUTS
    | {"scale": types.NUMBER_VALUE}
    | _assign_type(create_keyword_type("R G B A"), "xChannelSelector yChannelSelector"),
    "feDropShadow": _PRIMITIVE | _assign_type(types.NUMBER_LIST, "dx dy stdDeviation"),
    "feFlood": _PRIMITIVE,
    "feGaussianBlur": _PRIMITIVE | _EDGE_MODE | {"stdDeviation": types.NUMBER_LIST},
    "feImage": _PRIMITIVE | _HREF | _ASPECT_RATIO,
    "feMerge": _PRIMITIVE,
    "feMorphology": _PRIMITIVE
    | {"operator": create_keyword_type("erode dilate"), "radius": types.NUMBER_LIST},
    "feOffset": _PRIMITIVE | _assign_type(types.NUMBER_VALUE, "dx dy"),
    "feSpecularLighting": _LIGHTING | _assign_type(types.NUMBER_VALUE, "specularConstant specularExponent"),
    "feTile": _PRIMITIVE,
    "feTurbulence": _PRIMITIVE
    | {"baseFrequency": types.NUMBER_LIST, "numOctaves": types.OCTAVES, "seed": types.NUMBER_VALUE}
    | {
        "stitchTiles": create_keyword_type("stitch noStitch"),
        "type": create_keyword_type("fractalNoise turbulence"),
    },
}
_LIGHT_SOURCES: dict[str, Attributes] = {
    "feDistantLight": _assign_type(types.NUMBER_VALUE, "azimuth elevation"),
    "fePointLight": _assign_type(types.NUMBER_VALUE, "x y z"),
    "feSpotLight": _assign_type(
        types.NUMBER_VALUE, "x y z pointsAtX pointsAtY pointsAtZ specularExponent limitingConeAngle"
    ),
}
_TRANSFER_FUNCTIONS = dict.fromkeys(["feFuncR", "feFuncG", "feFuncB", "feFuncA"], _TRANSFER)
_STYLABLE_ELEMENTS: dict[str, Attributes] = {
    **_FILTER_PRIMITIVES,
    **_LIGHT_SOURCES,
    **_TRANSFER_FUNCTIONS,
    **{tag: {} for tag in ("g", "a", "switch", "defs")},
    "svg": _BOX | _VIEW,
    "symbol": _BOX | _VIEW,
    "view": _VIEW,
    "use": _BOX | _HREF,
    "image": _BOX | _HREF | _ASPECT_RATIO,
    "rect": _BOX | _assign_type(types.NON_NEGATIVE_LENGTH, "rx ry"),
    "circle": _CENTRE | {"r": types.SIZE},
    "ellipse": _CENTRE | _assign_type(types.NON_NEGATIVE_LENGTH, "rx ry"),
    "line": _ENDPOINTS,
    "polyline": {"points": types.POINTS},
    "polygon": {"points": types.POINTS},
    "path": {"d": types.PATH},
    "text": _TEXT,
    "tspan": _TEXT,
    "textPath": _HREF
    | _TEXT_LENGTH
    | {
        "startOffset": types.LENGTH,
        "method": create_keyword_type("align stretch"),
        "spacing": create_keyword_type("auto exact"),
    },
    "linearGradient": _GRADIENT | _ENDPOINTS,
    "radialGradient": _GRADIENT
    | _assign_type(types.LENGTH, "cx cy fx fy")
    | _assign_type(types.NON_NEGATIVE_LENGTH, "r fr"),
    "stop": {"offset": types.FRACTION},
    "pattern": _BOX
    | _VIEW
    | _HREF
    | _assign_type(_UNITS, "patternUnits patternContentUnits")
    | {"patternTransform": types.TRANSFORM},
    "clipPath": {"clipPathUnits": _UNITS},
    "mask": _BOX | _assign_type(_UNITS, "maskUnits maskContentUnits"),
    "marker": _VIEW
    | _assign_type(types.LENGTH, "refX refY")
    | _assign_type(types.SIZE, "markerWidth markerHeight")
    | {"markerUnits": create_keyword_type("strokeWidth userSpaceOnUse"), "orient": _ANGLE},
    "filter": _BOX | _assign_type(_UNITS, "filterUnits primitiveUnits"),
    "feMergeNode": {"in": types.IDENTIFIER},
}
_UNSTYLABLE_ELEMENTS: dict[str, Attributes] = {
    **dict.fromkeys(["animate", "set", "animateColor"], _ATTRIBUTE_ANIMATION),
    "animateTransform": _ATTRIBUTE_ANIMATION
    | {"type": create_keyword_type("translate scale rotate skewX skewY")},
    "animateMotion": _TIMING | {"path": types.PATH, "rotate": _ANGLE},
    "mpath": _HREF,
    "title": {},
    "desc": {},
}

_DEFINITION_TAGS = GRADIENT_TAGS | _split_names("defs symbol pattern clipPath mask marker filter view")
_SPAN_TAGS = _split_names("tspan textPath a")
_ALLOWED_CHILDREN: dict[str, frozenset[str]] = {
    **dict.fromkeys(
        GROUP_TAGS | _split_names("defs symbol pattern mask marker"),
        GRAPHICS_TAGS | GROUP_TAGS | _DEFINITION_TAGS,
    ),
    **dict.fromkeys(GRAPHICS_TAGS, _DEFINITION_TAGS),
    **dict.fromkeys(GRADIENT_TAGS, _split_names("stop")),
    **dict.fromkeys(["text", "tspan", "textPath"], _SPAN_TAGS),
    **dict.fromkeys(["feDiffuseLighting", "feSpecularLighting"], frozenset(_LIGHT_SOURCES)),
    "clipPath": SHAPE_TAGS | _split_names("text use"),
    "filter": frozenset(_FILTER_PRIMITIVES),
    "feComponentTransfer": frozenset(_TRANSFER_FUNCTIONS),
    "feMerge": _split_names("feMergeNode"),
}


class ElementSpec(NamedTuple):
    """The attributes, with their types, and the child tags that an element may have."""

    attributes: Attributes
    children: frozenset[str]


ELEMENTS = {
    tag: ElementSpec(
        _CORE | PROPERTIES | attributes,
        _ALLOWED_CHILDREN.get(tag, frozenset()) | ANIMATION_TAGS | {"title", "desc"},
    )
    for tag, attributes in _STYLABLE_ELEMENTS.items()
} | {
    tag: ElementSpec(_CORE | attributes, _split_names("mpath" if tag == "animateMotion" else ""))
    for tag, attributes in _UNSTYLABLE_ELEMENTS.items()
}

# HTML is case-insensitive, so these map each lower-case name to its SVG spelling.
CANONICAL_TAGS = {tag.lower(): tag for tag in [*ELEMENTS, "foreignObject", "style", "metadata", "tref"]}
CANONICAL_TAGS["altglyph"] = "tspan"
CANONICAL_ATTRIBUTES = {name.lower(): name for spec in ELEMENTS.values() for name in spec.attributes}

# Attributes and properties that do not affect a static image, and are removed without a warning.
SILENTLY_REMOVED_NAMES = _split_names(
    "xmlns version baseprofile enable-background position top left right bottom cursor pointer-events"
    " user-select focusable tabindex requiredfeatures externalresourcesrequired zoomandpan color-rendering"
    " contentscripttype contentstyletype line-height will-change margin padding target name title"
    " text-align transition max-width max-height box-sizing z-index"
)
