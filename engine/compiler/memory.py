"""Structs and arrays that Python owns and kernels refer to."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any, Generic, Self, TypeVar, cast, overload

import numpy as np

from .layout import ArrayBase, ArrayLayout, CompoundLayout, Layout, StructBase, layout_of

Item = TypeVar("Item")
CACHE_LINE_BYTES = 64

UInt8 = Annotated[int, np.uint8]
Int16 = Annotated[int, np.int16]
Int32 = Annotated[int, np.int32]
UInt32 = Annotated[int, np.uint32]
Float64 = Annotated[float, np.float64]  # Unlike the others, it keeps its width in registers.


class Array(ArrayBase, Generic[Item]):
    """A flat run of items. Indices are unchecked, and negative ones do not wrap round.

    Python supplies a contiguous NumPy array of the item's dtype and any shape, or a list of
    structs. As a field, `Annotated[Array[float], 16]` lies inside the struct itself.
    """

    if TYPE_CHECKING:

        def __len__(self) -> int: ...
        @overload
        def __getitem__(self, index: int) -> Item: ...
        @overload
        def __getitem__(self, index: str) -> np.ndarray: ...  # In Python: a column of structs.
        def __getitem__(self, index: Any) -> Any: ...
        def __iter__(self) -> Iterator[Item]: ...  # In Python only.
        def __array__(self) -> np.ndarray: ...
        def __get__(self, struct: object, owner: object) -> Self: ...
        def __set__(self, struct: object, items: Self | np.ndarray | list[Item]) -> None: ...
        def __setitem__(self, index: int, item: Item) -> None: ...


def aligned_zeros(count: int, dtype: Any) -> np.ndarray:
    """Zeros that start on a cache line. Pages that are never written take no memory."""
    size = count * np.dtype(dtype).itemsize
    raw = np.zeros(size + CACHE_LINE_BYTES, np.uint8)
    return np.ndarray(count, dtype, raw, offset=-raw.ctypes.data % CACHE_LINE_BYTES)


class Struct(StructBase):
    """Annotated fields at fixed offsets. Kernels pass it by reference; assigning one copies it.

    In Python, fields that are left out are zero or empty, and the instance keeps the arrays that it
    points to alive. It can be pickled. `zeros` gives a NumPy array of records to fill by column.
    To change a nested struct that was given as a value, assign it again: the field holds a copy.
    """

    def __init__(self, **fields: Any) -> None:
        vars(self).update(_record=self.zeros(1), _referents={})
        for name, value in fields.items():
            setattr(self, name, value)

    @classmethod
    def layout(cls) -> CompoundLayout:
        return cast(CompoundLayout, layout_of(cls))

    @classmethod
    def zeros(cls, count: int) -> np.ndarray:
        return aligned_zeros(count, cls.layout().dtype)

    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed. The rest share their arrays with the original."""
        return type(self)(**(self._fields() | changes))

    def _fields(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.layout().fields}

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, (type(self), self._fields())

    if not TYPE_CHECKING:

        def __setattr__(self, name: str, value: Any) -> None:
            owners = write(self.layout().fields[name], self._record[name], value)
            if owners or isinstance(value, Struct):
                self._referents[name] = value, owners

        def __getattr__(self, name: str) -> Any:
            field = self.layout().fields.get(name)
            if field is None:
                raise AttributeError(f"{type(self).__name__} has no field {name!r}")
            if name in self._referents:
                return self._referents[name][0]
            if isinstance(field, ArrayLayout) and field.inline_count is None:
                return np.zeros(0, field.item.dtype)
            if isinstance(field, CompoundLayout) and field.is_struct:
                nested = field.cls()
                vars(nested)["_record"] = self._record[name]
                return nested
            return read(field, self._record[name])


def _rebuild(cls: type[Struct], fields: dict[str, Any]) -> Struct:
    return cls(**fields)


def address_of(struct: Struct) -> int:
    return int(vars(struct)["_record"].ctypes.data)


def write(layout: Layout, slot: np.ndarray, value: Any) -> list[Any]:
    """Fill `slot[0]`. Returns the objects whose memory it now points to."""
    if isinstance(layout, ArrayLayout):
        return _write_array(layout, slot, value)
    if isinstance(value, Struct):
        if value.layout().name != layout.name:
            raise TypeError(f"expected {layout.name}, not {type(value).__name__}")
        slot[:] = vars(value)["_record"]
        return [*vars(value)["_referents"].values()]
    if isinstance(layout, CompoundLayout) and not layout.is_struct:
        parts = zip(layout.fields.items(), value, strict=True)
        return [owner for (name, field), part in parts for owner in write(field, slot[name], part)]
    slot[0] = value
    return []


def _write_array(layout: ArrayLayout, slot: np.ndarray, value: Any) -> list[Any]:
    item, owners = layout.item, []
    if isinstance(value, list | tuple):
        parts, value = value, aligned_zeros(len(value), item.dtype)
        for index, part in enumerate(parts):
            owners += write(item, value[index : index + 1], part)
    if layout.inline_count is not None:
        slot[0][: len(value)] = value
        return owners
    # Converting here would hand the kernel a copy, and silently lose what it writes.
    if value.dtype != item.dtype.base or not value.flags.c_contiguous:
        raise TypeError(f"expected a contiguous array of {item.name}, not of {value.dtype}")
    slot[0] = value.ctypes.data, value.nbytes // item.dtype.itemsize
    return [value, *owners]


def read(layout: Layout, slot: np.ndarray) -> Any:
    """The value in `slot[0]`: a Python scalar, a tuple, or a view for vectors and arrays."""
    if isinstance(layout, CompoundLayout):
        parts = [read(field, slot[name]) for name, field in layout.fields.items()]
        return tuple(parts) if layout.cls is tuple else layout.cls(*parts)
    return slot[0] if slot.ndim > 1 else slot[0].item()
