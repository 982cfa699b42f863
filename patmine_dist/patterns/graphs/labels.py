"""The engine counts labels of one type. So those of vertices and of edges become bytes, after a tag."""

from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from patmine_dist.engine.arrays import factorize, to_arrow

TAGGED = pa.binary()


class LabelType(NamedTuple):
    """Null is a label like any other. It is spelled by the tag in upper case."""

    tag: bytes
    type: pa.DataType

    def tagged(self, labels: pa.Array) -> pa.Array:
        numbers, distinct = factorize(labels.cast(self.type))
        spelled = distinct.cast(self._stored).view(self._spelled).cast(TAGGED)
        tagged = pc.binary_join_element_wise(self.tag, spelled, b"").fill_null(self.tag.upper())
        return tagged.take(to_arrow(numbers))

    def restored(self, tagged: pa.Array) -> pa.Array:
        """The labels, with null in place of those that have another tag."""
        own = pc.if_else(pc.starts_with(tagged, self.tag), tagged, None)
        spelled = pc.binary_replace_slice(own, 0, 1, b"").cast(self._spelled)
        return spelled.view(self._stored).cast(self.type)

    @property
    def _stored(self) -> pa.DataType:
        return pa.uint8() if pa.types.is_boolean(self.type) else self.type

    @property
    def _spelled(self) -> pa.DataType:
        if self.type in (pa.string(), pa.binary()):
            return pa.binary()
        is_large = self.type in (pa.large_string(), pa.large_binary())
        return pa.large_binary() if is_large else pa.binary(self._stored.byte_width)


class LabelTypes(NamedTuple):
    vertex: LabelType
    edge: LabelType

    @staticmethod
    def of(vertex: pa.DataType, edge: pa.DataType) -> "LabelTypes":
        return LabelTypes(LabelType(b"v", vertex), LabelType(b"e", edge))

    @property
    def fields(self) -> list[tuple[str, pa.DataType]]:
        """The columns that hold a graph."""
        edge = pa.struct([("source", pa.int32()), ("target", pa.int32()), ("label", self.edge.type)])
        return [("vertices", pa.list_(self.vertex.type)), ("edges", pa.list_(edge))]
