"""Pairs up the nodes that have the same tree path in two derivations of one grammar."""

from collections import defaultdict, deque
from operator import attrgetter

from ...mapping.derivation import ChoiceNode, SubtreeNode

TreeNode = SubtreeNode | ChoiceNode

_get_site = attrgetter("site")


def align_children(left: SubtreeNode, right: SubtreeNode) -> list[tuple[TreeNode | None, TreeNode | None]]:
    """Pair the children of `left` and `right` by site key and occurrence. An unmatched child has None.

    The children of `left` come first and in order, followed by those that only `right` has.
    """
    if [*map(_get_site, left.children)] == [*map(_get_site, right.children)]:  # the usual case
        return list(zip(left.children, right.children, strict=True))
    unmatched: dict[str, deque[TreeNode]] = defaultdict(deque)
    for child in right.children:
        unmatched[child.site.key].append(child)
    pairs: list[tuple[TreeNode | None, TreeNode | None]] = [
        (child, queue.popleft() if (queue := unmatched.get(child.site.key)) else None)
        for child in left.children
    ]
    for queue in unmatched.values():
        if queue:
            pairs += [(None, child) for child in queue]
    return pairs
