"""Finds the elements of a picture that depend on a node of its derivation, by changing the node's choices.

An element's index is that of its start tag in the derived text.
"""

from collections import Counter
from itertools import count, pairwise
from random import Random

from ..mapping.derivation import ChoiceNode, Derivation, SubtreeNode
from ..mapping.mapper import Mapper
from .source_map import START_TAG

TRIAL_COUNT = 3  # a single change may happen to leave a dependent element as it was


def number_elements(text: str) -> str:
    """Return `text` with each element's index in its `data-element` attribute."""
    indexes = count()
    return START_TAG.sub(lambda tag: f'{tag[0]} data-element="{next(indexes)}"', text)


def find_dependent_elements(
    mapper: Mapper, derivation: Derivation, node: SubtreeNode | ChoiceNode
) -> list[int]:
    """Return the indexes of the elements that change with the choices of `node`, even through variables.

    For a subtree without choices, return those that contain its text.
    """
    elements = _split_elements(derivation.text)
    if isinstance(node, SubtreeNode) and not node.choice_count:
        text = node.value if isinstance(node.value, str) else ""
        return [index for index, element in enumerate(elements) if text and text in element]
    changed_indexes: set[int] = set()
    for trial_index in range(TRIAL_COUNT):
        rng = Random(trial_index)
        choices = [node] if isinstance(node, ChoiceNode) else node.list_choices()
        edits: dict[SubtreeNode | ChoiceNode, int] = {
            choice: _select_trial_codon(choice, trial_index, rng) for choice in choices
        }
        edited_elements = _split_elements(mapper.replay(derivation, edits, rng).text)
        if len(edited_elements) == len(elements):
            changed_indexes.update(
                index for index, element in enumerate(edited_elements) if element != elements[index]
            )
            continue
        # The indexes have shifted, so an element counts as changed when no copy of it remains.
        remaining_counts = Counter(edited_elements)
        for index, element in enumerate(elements):
            remaining_counts[element] -= 1
            if remaining_counts[element] < 0:
                changed_indexes.add(index)
    return sorted(changed_indexes)


def _select_trial_codon(choice: ChoiceNode, trial_index: int, rng: Random) -> int:
    """Select the first outcome, the last, then a random one, so that counts fall and options change."""
    return (0, choice.modulus - 1, rng.randrange(choice.modulus))[trial_index]


def _split_elements(text: str) -> list[str]:
    """Return each start tag with the text that follows it, up to the next start or end tag."""
    offsets = [tag.start() for tag in START_TAG.finditer(text)]
    return [text[start:end].partition("</")[0] for start, end in pairwise([*offsets, len(text)])]
