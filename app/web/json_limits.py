"""Bounds the structure of a JSON document in linear time, before the parser allocates an object per value."""

import re
from itertools import accumulate

from ..settings import check_limit


def check_json_limits(text: str) -> None:
    """Raise LimitError if `text` exceeds a `max_json_*` setting. Its syntax is not checked."""
    unescaped = text.replace("\\\\", "").replace('\\"', "")
    item_description = "strings, arrays and objects in the JSON"
    string_count = unescaped.count('"') // 2
    check_limit("max_json_items", string_count, item_description)
    structure = "".join(unescaped.split('"')[::2])
    container_count = max(sum(map(structure.count, brackets)) for brackets in ("[{", "]}"))
    check_limit("max_json_items", string_count + container_count, item_description)
    check_limit("max_json_values", structure.count(","), "values in the JSON")
    depths = accumulate(1 if bracket in "[{" else -1 for bracket in re.findall(r"[][{}]", structure))
    check_limit("max_json_depth", max(depths, default=0), "levels of nesting in the JSON")
