"""The command and the Python API enforce `render_seconds` on work in their own process."""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
import svgarden
from support.images import COFFEE, encode_image
from svgarden.errors import LimitError
from svgarden.jobs import deadline
from svgarden.settings import get_settings

SLOW_EXPRESSION = "@(len([sum(a) for i in 100000]))"
SLOW_GRAMMAR = f"p : {SLOW_EXPRESSION}; a = range(100000);"
LONG_GRAMMAR = "".join(f"r{index} : 'a' | 'b' r{index + 1};\n" for index in range(40_000)) + "r40000 : 'c';"
LARGE_PICTURE = (
    """p : '<svg viewBox="0 0 9 9">' ('<rect width="1" height="1" fill="red"/>'){150000} '</svg>';"""
)
TIMEOUT_SECONDS = 0.2


@pytest.fixture(autouse=True)
def set_short_deadline(monkeypatch):
    short_settings = replace(get_settings(), render_seconds=TIMEOUT_SECONDS)
    monkeypatch.setattr(deadline, "get_settings", lambda: short_settings)


def consume_cpu(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        pass


@pytest.mark.parametrize(
    "operation",
    [
        lambda: svgarden.parse(SLOW_GRAMMAR).grow(1),
        lambda: svgarden.parse(SLOW_GRAMMAR).map([1]),
        lambda: svgarden.evolve(svgarden.parse(SLOW_GRAMMAR), lambda design: 0),
        lambda: svgarden.parse(LONG_GRAMMAR),
        lambda: svgarden.parse(LARGE_PICTURE).grow(1).svg,
    ],
    ids=["grow", "map", "evolve", "parse", "normalise"],
)
def test_slow_work_ends_in_any_thread_without_signal_handlers(operation):
    handlers = [*map(signal.getsignal, (signal.SIGALRM, signal.SIGPROF))]
    with ThreadPoolExecutor(1) as executor:
        with pytest.raises(LimitError, match="SVGARDEN_RENDER_SECONDS"):
            executor.submit(operation).result()
        assert executor.submit(lambda: svgarden.parse("s : 'x';").grow().text).result() == "x"
    assert [*map(signal.getsignal, (signal.SIGALRM, signal.SIGPROF))] == handlers


def test_a_fitness_function_has_no_deadline():
    search = svgarden.evolve(svgarden.Bits(1), lambda _: consume_cpu(2 * TIMEOUT_SECONDS) or 1, generations=1)
    assert search.best_fitness == 1


def test_each_item_has_its_own_deadline_and_waiting_is_not_counted():
    deadline.map_with_deadline("Test", consume_cpu, [TIMEOUT_SECONDS / 4] * 8)
    deadline.run_with_deadline("Test", lambda: time.sleep(2 * TIMEOUT_SECONDS))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_starts_its_own_watchdog():
    if (process_id := deadline.run_with_deadline("Test", os.fork)) == 0:
        status = 1
        try:
            deadline.run_with_deadline("Test", lambda: consume_cpu(20 * TIMEOUT_SECONDS))
        except LimitError:
            status = 0
        finally:
            os._exit(status)
    assert os.waitpid(process_id, 0)[1] == 0


@pytest.mark.parametrize(
    "arguments",
    [
        ["generate", "slow.ebnf", "--raw"],
        ["generate", "slow.ebnf"],
        ["check", "slow.ebnf"],
        ["convert", "long.ebnf"],
        ["fit", "cat.jpg", "--grammar", "slow.ebnf", "--generations", 1, "--population", 2],
    ],
)
def test_a_command_reports_the_deadline(command, monkeypatch, tmp_path, arguments):
    monkeypatch.setenv("SVGARDEN_RENDER_SECONDS", str(TIMEOUT_SECONDS))
    (tmp_path / "slow.ebnf").write_text(SLOW_GRAMMAR)
    (tmp_path / "long.ebnf").write_text(LONG_GRAMMAR)
    (tmp_path / "cat.jpg").write_bytes(encode_image(COFFEE))
    result = command(*arguments)
    assert result.returncode == 1
    assert "SVGARDEN_RENDER_SECONDS" in result.stderr
