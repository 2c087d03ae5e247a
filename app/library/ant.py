"""The Santa Fe ant, on John Koza's trail (Genetic Programming, 1992) as ECJ and GEVA ship it.

An ant starts at the top left, facing right, on a grid whose edges wrap. Its program is repeated until the
steps run out. A move or a turn costs a step, and looking ahead is free. Programs are never run as Python.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from ..errors import InputError

GRAMMARS = {
    # O'Neill and Ryan's form: a branch is one line, which may be another test.
    "oneill-ryan": """
        <code> ::= <line> | <code> <line>
        <line> ::= if food { <line> } else { <line> } | <op>
        <op>   ::= left | right | move
    """,
    # The form in Craig Mandsager's talk, from GEVA: a branch is a run of actions.
    "talk": """
        <code> ::= <line> | <code> <line>
        <line> ::= if food { <ops> } else { <ops> } | <op>
        <ops>  ::= <op> | <ops> <op>
        <op>   ::= left | right | move
    """,
}
KOZA = (
    "if food { move } else { left if food { move } else { right } right left right"
    " if food { move } else { left } move }"
)
SIZE = 32
STEPS = 615
# fmt: off
_COLUMNS_BY_ROW = {
    0: (1, 2, 3), 1: (3,), 2: (3, 25, 26, 27), 3: (3, 24, 29), 4: (3, 24, 29),
    5: (3, 4, 5, 6, 8, 9, 10, 11, 12, 21, 22), 6: (12, 29), 7: (12, 20), 8: (12, 20), 9: (12, 20, 29),
    10: (20,), 11: (12,), 12: (12, 29), 13: (12, 20), 14: (12, 20, 26, 27, 28), 15: (17, 23), 17: (12,),
    18: (12, 16, 24), 19: (12, 16, 27), 20: (12, 16), 21: (12, 16), 22: (12, 26), 23: (12, 23),
    24: (3, 4, 7, 8, 9, 10, 11, 16), 25: (1, 16), 26: (1, 16), 27: (1, 8, 9, 10, 11, 12, 13, 14),
    28: (1, 7), 29: (7,), 30: (2, 3, 4, 5),
}
# fmt: on
TRAIL = tuple((x, y) for y, columns in _COLUMNS_BY_ROW.items() for x in columns)
PELLETS = len(TRAIL)

# A pose is a number for a cell and a heading, and an action is a table from each pose to the next.
_HEADINGS = ((1, 0), (0, 1), (-1, 0), (0, -1))
_CELLS = [(x, y) for y in range(SIZE) for x in range(SIZE)]
_CELL_AHEAD = [(y + dy) % SIZE * SIZE + (x + dx) % SIZE for x, y in _CELLS for dx, dy in _HEADINGS]
_MOVE = [cell * 4 + pose % 4 for pose, cell in enumerate(_CELL_AHEAD)]
_ACTIONS = {"move": _MOVE} | {
    name: [pose - pose % 4 + (pose + rotation) % 4 for pose in range(len(_CELL_AHEAD))]
    for name, rotation in (("left", -1), ("right", 1))
}
_FOOD = bytes(map(set(TRAIL).__contains__, _CELLS))


@dataclass(frozen=True)
class AntResult:
    """The outcome of `walk`: the count of pellets eaten, and the path."""

    eaten: int
    poses: list[int]  # at the start, and after each step

    @property
    def steps(self) -> int:
        return len(self.poses) - 1

    @property
    def cells(self) -> list[tuple[int, int]]:
        return [_CELLS[pose // 4] for pose in self.poses]

    @property
    def svg(self) -> str:
        """The path in green, over pellets that are dark if eaten and red if missed."""
        cells, path = self.cells, "M0 0"
        for (previous_x, previous_y), (x, y) in pairwise(cells):
            if distance := abs(x - previous_x) + abs(y - previous_y):
                path += f"{'L' if distance == 1 else 'M'}{x} {y}"  # a new subpath where it wraps
        pellets = "".join(
            f'<circle cx="{x}" cy="{y}" r=".27" fill="{"#12402e" if (x, y) in cells else "#d1495b"}"/>'
            for x, y in TRAIL
        )
        grid = "".join(f"M-.5 {line - 0.5}h{SIZE}M{line - 0.5} -.5v{SIZE}" for line in range(SIZE + 1))
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="544" height="544" viewBox="-1.5 -1.5 34 34">'
            '<rect x="-1.5" y="-1.5" width="34" height="34" fill="#f7f3e8"/>'
            f'<path d="{grid}" stroke="#e6dfcc" stroke-width=".05"/>'
            f'<path d="{path}" fill="none" stroke="#8fd3b0" stroke-width=".5" stroke-linejoin="round"'
            f' stroke-linecap="round"/>{pellets}<circle cx="{cells[-1][0]}" cy="{cells[-1][1]}" r=".55"'
            ' fill="none" stroke="#12402e" stroke-width=".15"/></svg>'
        )


def walk(program: str, steps: int = STEPS) -> AntResult:
    """Run `program` repeatedly for `steps` steps, or until the last pellet is eaten."""
    state, food, remaining_pellets, pose, poses = _compile_program(program), bytearray(_FOOD), PELLETS, 0, [0]
    for _ in range(steps):
        sees_food = food[_CELL_AHEAD[pose]]
        action, state = state[sees_food]
        pose = action[pose]
        poses.append(pose)
        if sees_food and action is _MOVE:
            food[pose // 4], remaining_pellets = 0, remaining_pellets - 1
            if not remaining_pellets:
                break
    return AntResult(PELLETS - remaining_pellets, poses)


def _compile_program(program: str) -> list[Any]:
    """Compile `program` to a state machine, and return its initial state.

    A state holds two pairs of an action and the next state: for no food ahead, and for food ahead. The
    machine is built from the last token backwards, so that the successor of each token already exists.
    """
    initial_state: list[Any] = []
    state, stack = initial_state, []
    text = " ".join(program.split()).replace("if food {", "if").replace("} else {", "else")
    try:
        for token in reversed(text.split()):
            if token == "}":
                stack.append(state)
            elif token == "else":
                state, stack[-1] = stack[-1], state
            elif token == "if":
                state = [stack.pop()[0], state[1]]
            else:
                state = [(_ACTIONS[token], state)] * 2
    except LookupError:
        state = []
    if stack or not state:
        syntax = "left, right, move and if food { ... } else { ... }"
        raise InputError(f"'program' must consist of {syntax}, separated by spaces, got {program!r:.80}.")
    initial_state += state
    return initial_state
