"""LLVM intrinsics that numba lacks: short float vectors, records at an address, and atomic operations."""

import operator
from collections.abc import Callable
from typing import Any, cast

import numba
from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic, models, overload, register_model

from .. import dtypes

# Inside kernels these are numba types, which mypy cannot check.
type Vector = Any
type Floats = Any
type Box = Any
type ShapeType = Any
type Shape = Any
type Outline = Any
type Task = Any
type Trial = Any
type Worker = Any
type Job = Any

FLOAT, INT32 = ir.FloatType(), ir.IntType(32)
FAST_MATH_FLAGS = ("nsz", "arcp", "contract", "reassoc")
NO_RUNTIME_OPTIONS: Any = {
    "_nrt": False,
    "error_model": "numpy",
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Decorate `function` for compilation without numba's runtime. It must neither allocate nor raise."""
    flags = {*FAST_MATH_FLAGS, "nnan", "ninf"}
    return cast(Function, numba.njit(fastmath=flags, **NO_RUNTIME_OPTIONS)(function))


class VectorType(types.Type):
    """The numba type of a SIMD vector of `lane_count` float32 values."""

    def __init__(self, lane_count: int) -> None:
        self.lane_count = lane_count
        super().__init__(f"Vector{lane_count}")


@register_model(VectorType)
class VectorModel(models.PrimitiveModel):
    """Represents a VectorType as an LLVM vector."""

    def __init__(self, manager: Any, vector: VectorType) -> None:
        super().__init__(manager, vector, ir.VectorType(FLOAT, vector.lane_count))  # type: ignore[no-untyped-call]


def _make_intrinsic(infer_type: Callable[..., Any], emit: Callable[..., Any], arity: int) -> Any:
    """Return an intrinsic of `arity` arguments whose IR `emit` builds and whose type `infer_type` gives."""

    def resolve_types(*arguments: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return emit(context, builder, signature, *values)

        return infer_type(*arguments)(*arguments), generate

    by_arity = {
        1: lambda _, a: resolve_types(a),
        2: lambda _, a, b: resolve_types(a, b),
        3: lambda _, a, b, c: resolve_types(a, b, c),
    }
    return intrinsic(by_arity[arity])


def _emit_shuffle(builder: Any, first: Any, second: Any, lane_indexes: Any) -> Any:
    return builder.shuffle_vector(
        first, second, ir.Constant(ir.VectorType(INT32, len(lane_indexes)), list(lane_indexes))
    )


def _emit_broadcast(context: Any, builder: Any, value: Any, value_type: Any, vector_type: VectorType) -> Any:
    """Return `value` if it is a vector, or else broadcast it to every lane of `vector_type`."""
    if isinstance(value_type, VectorType):
        return value
    number = context.cast(builder, value, value_type, types.float32)
    single_lane = builder.insert_element(ir.Constant(ir.VectorType(FLOAT, 1), None), number, INT32(0))
    return _emit_shuffle(builder, single_lane, single_lane, [0] * vector_type.lane_count)


def _make_lanewise(operation: Callable[[Any, Any, Any], Any]) -> Any:
    def emit(context: Any, builder: Any, signature: Any, *values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return operation(
            builder, *(_emit_broadcast(context, builder, *pair, signature.return_type) for pair in pairs)
        )

    return _make_intrinsic(lambda a, b: a if isinstance(a, VectorType) else b, emit, 2)


def _define_operator(operators: tuple[Any, ...], name: str) -> None:
    apply = _make_lanewise(lambda builder, a, b: getattr(builder, name)(a, b, flags=FAST_MATH_FLAGS))

    def select_overload(a, b):  # type: ignore[no-untyped-def]  # numba compares the two signatures
        if isinstance(a, VectorType) or isinstance(b, VectorType):
            return lambda a, b: apply(a, b)
        return None

    for symbol in operators:
        overload(symbol, jit_options=NO_RUNTIME_OPTIONS)(select_overload)


_define_operator((operator.add, operator.iadd), "fadd")
_define_operator((operator.sub, operator.isub), "fsub")
_define_operator((operator.mul, operator.imul), "fmul")
vector_min = _make_lanewise(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
vector_max = _make_lanewise(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))


def _emit_round(context: Any, builder: Any, signature: Any, vector: Any) -> Any:
    name = f"llvm.rint.v{vector.type.count}f32"
    function = builder.module.declare_intrinsic(name, (), ir.FunctionType(vector.type, [vector.type]))
    return builder.call(function, [vector])


vector_round = _make_intrinsic(lambda vector: vector, _emit_round, 1)
get_lane = _make_intrinsic(
    lambda *_: types.float32, lambda _, builder, __, v, i: builder.extract_element(v, i), 2
)


def make_shuffle(*lane_indexes: int) -> Any:
    """Return an intrinsic that selects `lane_indexes` from the concatenation of two vectors."""
    return _make_intrinsic(
        lambda *_: VectorType(len(lane_indexes)),
        lambda _, builder, __, a, b: _emit_shuffle(builder, a, b, lane_indexes),
        2,
    )


def _make_fill(lane_count: int) -> Any:
    def emit(context: Any, builder: Any, signature: Any, number: Any) -> Any:
        return _emit_broadcast(context, builder, number, signature.args[0], signature.return_type)

    return _make_intrinsic(lambda _: VectorType(lane_count), emit, 1)


def _emit_address(context: Any, builder: Any, value_type: Any, floats: Any, index: Any, vector: Any) -> Any:
    """Return a vector pointer to element `index` of `floats`, which is a record's array or a pointer."""
    if isinstance(value_type, types.Array):
        floats = context.make_array(value_type)(context, builder, floats).data
    return builder.bitcast(builder.gep(floats, [index]), vector.as_pointer())


def _make_load(lane_count: int) -> Any:
    def emit(context: Any, builder: Any, signature: Any, floats: Any, index: Any) -> Any:
        vector = ir.VectorType(FLOAT, lane_count)
        return builder.load(
            _emit_address(context, builder, signature.args[0], floats, index, vector), align=4
        )

    return _make_intrinsic(lambda *_: VectorType(lane_count), emit, 2)


def _emit_store(context: Any, builder: Any, signature: Any, floats: Any, index: Any, vector: Any) -> Any:
    builder.store(
        vector, _emit_address(context, builder, signature.args[0], floats, index, vector.type), align=4
    )
    return context.get_dummy_value()


fill4, fill16 = map(_make_fill, (4, 16))
load4, load16, load32 = map(_make_load, (4, 16, 32))
store = _make_intrinsic(lambda *_: types.none, _emit_store, 3)


def _make_pointer_cast(item_type: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, address: Any) -> Any:
        return builder.inttoptr(address, context.get_value_type(signature.return_type))

    return _make_intrinsic(lambda _: types.CPointer(item_type), emit, 1)  # type: ignore[no-untyped-call]


def _make_record_getter(dtype: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, address: Any, index: Any) -> Any:
        index = context.cast(builder, index, signature.args[1], types.int64)
        address = builder.add(address, builder.mul(index, index.type(dtype.itemsize)))
        return builder.inttoptr(address, context.get_value_type(signature.return_type))

    return _make_intrinsic(lambda *_: numba.from_dtype(dtype), emit, 2)


as_float_pointer, as_integer_pointer = _make_pointer_cast(types.float32), _make_pointer_cast(types.int64)
get_shape_type, get_shape, get_task, get_worker, get_job = map(
    _make_record_getter, (dtypes.SHAPE_TYPE, dtypes.SHAPE, dtypes.TASK, dtypes.WORKER, dtypes.JOB)
)


def _emit_load_state(context: Any, builder: Any, signature: Any, task: Any) -> Any:
    return builder.load_atomic(builder.bitcast(task, INT32.as_pointer()), "acquire", 4)


def _emit_advance(context: Any, builder: Any, signature: Any, task: Any, state: Any) -> Any:
    state = context.cast(builder, state, signature.args[1], types.int32)
    pointer = builder.bitcast(task, INT32.as_pointer())
    return builder.extract_value(builder.cmpxchg(pointer, state, builder.add(state, INT32(1)), "seq_cst"), 1)


load_task_state = _make_intrinsic(lambda _: types.int32, _emit_load_state, 1)
# Compare-and-swap of a task's state from the given value to the next. Returns whether it succeeded.
try_advance_task = _make_intrinsic(lambda *_: types.boolean, _emit_advance, 2)
