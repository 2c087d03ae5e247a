"""Owns the memory and threads of one shape search, and calls the compiled kernels."""

import math
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from . import dtypes
from .analysis.shape_model import ShapeArray, ShapeModel
from .analysis.shape_types import GeneArray
from .kernel_cache import compile_kernels
from .schedule import SweepConfig

CACHE_LINE_BYTES = 64
SHAPES_PER_THREAD = 64  # beyond the second thread: windows overlap, so more threads would only wait
MAX_TABLE_PIXEL_COUNT = 2**17  # 8 MB of prefix sums per thread, for any working size


def _allocate_aligned(count: int, dtype: Any) -> NDArray[Any]:
    """Return `count` zeros that start on a cache line. Pages that are never touched use no memory."""
    size = count * np.dtype(dtype).itemsize
    raw = np.zeros(size + CACHE_LINE_BYTES, np.uint8)
    start = -raw.ctypes.data % CACHE_LINE_BYTES
    aligned: NDArray[Any] = raw[start : start + size].view(dtype)
    return aligned


def _resize_plane(plane: NDArray[Any], size: tuple[int, int], method: Image.Resampling) -> NDArray[Any]:
    return np.asarray(Image.fromarray(plane).resize(size, method))


class KernelRunner:
    """Fits shapes of `model` to `target` on `thread_count` threads, at up to `max_scale` times its size."""

    def __init__(
        self,
        model: ShapeModel,
        target: NDArray[np.uint8],
        weights: NDArray[Any] | None,
        max_scale: float,
        thread_count: int,
    ) -> None:
        self._kernels, self._model = compile_kernels(), model
        self.height, self.width = target.shape[:2]
        weighted_target = np.ones((self.height, self.width, 4), np.float32)
        np.divide(target, np.float32(255), out=weighted_target[..., :3])
        if weights is not None:
            weighted_target[..., 3] = weights / np.mean(weights)
        self._targets = {1.0: weighted_target}
        self._job: Any = np.zeros((), dtypes.JOB)
        self._address = self._job.ctypes.data
        self._arrays: dict[str, NDArray[Any]] = {}  # keeps alive the arrays whose addresses the kernels hold

        width, height = self._get_scaled_size(max_scale)
        band_count, pixel_count = math.ceil(height / dtypes.BAND_HEIGHT), (width + 2) * height
        self._job["shape_type_count"] = len(model.shape_types)
        self._job["origin_x"], self._job["origin_y"] = model.view_box.x, model.view_box.y
        self._job["table_pixel_count"] = table_pixel_count = max(
            min(pixel_count, MAX_TABLE_PIXEL_COUNT), width + 2
        )
        self._share_array(
            "shape_types",
            np.array(
                [shape_type.record for shape_type in (*model.shape_types, model.background)],
                dtypes.SHAPE_TYPE,
            ),
        )
        self._share_array("value_lists", np.array(model.value_lists, np.float32))
        self._share_array("pixels", _allocate_aligned(pixel_count * dtypes.PIXEL_STRIDE, np.float32))
        self._share_array("undo_log", np.empty(0, np.float32))
        self._share_array("band_offsets", np.empty(band_count, np.int64))
        self._share_array("undo_offsets", np.empty(band_count * model.slot_count, np.int64))
        self._share_array("tasks", np.empty(band_count + model.slot_count, dtypes.TASK))
        self._workers = [
            self._allocate_worker(worker_index, table_pixel_count, pixel_count, height)
            for worker_index in range(thread_count)
        ]
        self._pool = ThreadPoolExecutor(max(thread_count - 1, 1), "shape-search")

    def close(self) -> None:
        """Stop the threads."""
        self._pool.shutdown()

    def run_sweep(self, shapes: ShapeArray, background: GeneArray, config: SweepConfig, seed: int) -> None:
        """Optimise each of `shapes` once, and then `background`, modifying both in place."""
        job = self._job
        job["seed"], job["is_optimising"], job["uses_exact_coverage"] = seed, True, config.uses_exact_coverage
        self._share_array("shapes", shapes)
        job["shape_count"] = len(shapes)
        self._kernels.initialise_shapes(self._address, self._workers[0])  # uses the previous residual
        self._prepare_canvas(shapes, background, config.scale)
        job["temperature"] = config.temperature * job["width"] * job["height"]
        self._run_kernels()
        shapes["gain"] /= job["width"] * job["height"]
        self._kernels.fit_background(self._address, self._workers[0])
        background[:] = job["background"]

    def measure_rmse(self, shapes: ShapeArray, background: GeneArray) -> float:
        """Paint `shapes` over `background`, and return the weighted RMSE from 0 to 255."""
        self._job["is_optimising"] = False
        self._prepare_canvas(shapes, background, 1.0)
        self._run_kernels()
        self._kernels.measure_error(self._address, self._workers[0])
        return 255 * math.sqrt(self._job["squared_error"] / (3 * self.width * self.height))

    def _share_array(self, field: str, array: NDArray[Any]) -> None:
        """Store the address of `array` in `field` of the job record, and keep the array alive."""
        self._arrays[field], self._job[field] = array, array.ctypes.data

    def _allocate_worker(
        self, worker_index: int, table_pixel_count: int, pixel_count: int, row_count: int
    ) -> int:
        """Allocate one thread's record and buffers, and return the record's address."""
        self._arrays[f"worker {worker_index}"] = worker = _allocate_aligned(1, dtypes.WORKER)
        buffers = {
            "sums": _allocate_aligned(table_pixel_count * dtypes.SUMS_STRIDE, np.float32),
            "areas": _allocate_aligned(pixel_count, np.float32),
            "coverage": _allocate_aligned(pixel_count, np.float32),
            "spans": _allocate_aligned(2 * row_count, np.int64),
        }
        for field, buffer in buffers.items():
            self._arrays[f"{field} {worker_index}"], worker[field] = buffer, buffer.ctypes.data
        return worker.ctypes.data

    def _get_scaled_size(self, scale: float) -> tuple[int, int]:
        return math.ceil(self.width * scale), math.ceil(self.height * scale)

    def _get_scaled_target(self, scale: float) -> NDArray[np.float32]:
        """Return the target's colours and weights, resized by `scale`."""
        if scale not in self._targets:
            *colours, weights = np.moveaxis(self._targets[1.0], 2, 0)
            size = self._get_scaled_size(scale)
            scaled_weights = _resize_plane(weights, size, Image.Resampling.BOX)
            if scale > 1:
                planes = [
                    _resize_plane(plane, size, Image.Resampling.LANCZOS).clip(0, 1) for plane in colours
                ]
            else:
                totals = (_resize_plane(plane * weights, size, Image.Resampling.BOX) for plane in colours)
                planes = [total / np.maximum(scaled_weights, 1e-20) for total in totals]
            self._targets[scale] = np.dstack([*planes, scaled_weights]).astype(np.float32)
        return self._targets[scale]

    def _prepare_canvas(self, shapes: ShapeArray, background: GeneArray, scale: float) -> None:
        job, view_box, target = self._job, self._model.view_box, self._get_scaled_target(scale)
        height, width = target.shape[:2]
        job["width"], job["height"], job["band_count"] = width, height, math.ceil(height / dtypes.BAND_HEIGHT)
        job["scale_x"], job["scale_y"] = width / view_box.width, height / view_box.height
        job["shape_count"], job["background"] = len(shapes), background
        self._share_array("targets", target)
        self._share_array("shapes", shapes)

    def _run_kernels(self) -> None:
        """Plan the job's tasks and run them on the calling thread and the pool."""
        undo_log_size = self._kernels.plan_tasks(self._address, self._workers[0])
        if undo_log_size > len(self._arrays["undo_log"]):
            self._share_array("undo_log", np.empty(2 * undo_log_size, np.float32))
        active_count = 2 + int(self._job["shape_count"]) // SHAPES_PER_THREAD
        futures = [self._pool.submit(self._run_worker, worker) for worker in self._workers[1:active_count]]
        self._run_worker(self._workers[0])
        for future in futures:
            if not future.cancel():
                future.result()

    def _run_worker(self, worker: int) -> None:
        while not self._kernels.run_tasks(self._address, worker):
            time.sleep(0)
