"""Maps each element of a derived text to the subtree of the derivation that wrote it."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from ..mapping.derivation import Derivation, SubtreeNode

START_TAG = re.compile(r"<[a-zA-Z][^\s/>]*")


def iterate_branch_spans(derivation: Derivation) -> Iterator[tuple[SubtreeNode, int, int]]:
    """Yield each subtree whose markup occurs in the text, with its start and end offsets, parents first."""
    text = derivation.text
    span_stack = [(derivation.tree, 0, len(text))]
    while span_stack:
        yield (span := span_stack.pop())
        subtree, start, end = span
        cursor, node_stack = start, [subtree]
        while node_stack:
            for child in node_stack.pop().children:
                if not isinstance(child, SubtreeNode):
                    continue
                if not isinstance(child.value, str):
                    node_stack.append(child)  # it may be a list of texts that are joined later
                elif "<" in child.value:
                    # Text passed as an argument is derived before the text that surrounds it.
                    offset = text.find(child.value, cursor, end)
                    if offset >= 0 or (offset := text.find(child.value, start, end)) >= 0:
                        cursor = offset + len(child.value)
                        span_stack.append((child, offset, cursor))


def annotate_subtree_indexes(derivation: Derivation) -> str:
    """Return the text with `data-part` on each element: the smallest subtree with choices that wrote it.

    The value is an index into `derivation.tree.list_subtrees()`.
    """
    subtree_indexes = {subtree: index for index, subtree in enumerate(derivation.tree.list_subtrees())}
    tag_offsets = [tag.start() for tag in START_TAG.finditer(derivation.text)]
    owner_indexes = [0] * len(tag_offsets)
    # Longest first, so that a smaller subtree overwrites its ancestors.
    for subtree, start, end in sorted(iterate_branch_spans(derivation), key=lambda span: span[1] - span[2]):
        if subtree.choice_count:
            first, last = bisect_left(tag_offsets, start), bisect_left(tag_offsets, end)
            owner_indexes[first:last] = [subtree_indexes[subtree]] * (last - first)
    remaining_indexes = iter(owner_indexes)
    return START_TAG.sub(lambda tag: f'{tag[0]} data-part="{next(remaining_indexes)}"', derivation.text)
