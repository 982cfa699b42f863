"""XML documents as trees of element names. Nothing outside the file is ever read."""

import re
from collections.abc import Iterator
from typing import IO, Any
from xml.parsers import expat

from patmine_dist.errors import InputError
from patmine_dist.formats.chunks import Chunk, Request
from patmine_dist.formats.read_options import ReadOptions
from patmine_dist.formats.readers.lines import BLOCK_CHARACTERS
from patmine_dist.formats.readers.tree_rows import TreeGatherer

LONGEST_ENTITY = 256
_NAMES_ENTITY = re.compile(r"&(?!#|(?:amp|lt|gt|quot|apos);)")


def chunks(path: str, stream: IO[bytes], request: Request) -> Iterator[Chunk]:
    trees = TreeGatherer(path, request)
    yield trees.take_chunk()  # The columns are known without reading.
    document = _Document(path, trees, request.options)
    while data := stream.read(BLOCK_CHARACTERS):
        document.feed(data)
        if trees.has_chunk:
            yield trees.take_chunk()
    document.feed(b"")
    yield trees.last_chunk()


class _Document:
    def __init__(self, path: str, trees: TreeGatherer, options: ReadOptions) -> None:
        self.path, self.trees, self.with_values = path, trees, options.with_values
        self.depth, self.texts = 0, list[str]()
        # A document names its own encoding, unless the user does.
        parser = self.parser = expat.ParserCreate(None if options.encoding == "utf-8" else options.encoding)
        parser.specified_attributes = parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.EntityDeclHandler, parser.ExternalEntityRefHandler = self._check_entity, self._refuse_external
        if self.with_values:
            parser.CharacterDataHandler = self.texts.append
            parser.SkippedEntityHandler = lambda name, _: self.texts.append(f"&{name};")

    def feed(self, data: bytes) -> None:
        try:
            self.parser.Parse(data, not data)
        except expat.ExpatError as error:
            raise self._fault(
                f"this is not well-formed XML, or not in its stated encoding: "
                f"{expat.ErrorString(error.code)}."
            ) from error
        except InputError:
            raise
        except (LookupError, ValueError) as error:
            raise self._fault(f"its encoding cannot be read ({error}). Save it as UTF-8.") from error

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        self._add_text()
        self.trees.add(name, self.depth)
        self.depth += 1
        for attribute, value in sorted(attributes.items()) if self.with_values else ():
            self.trees.add(f"@{attribute}", self.depth)
            self.trees.add(value, self.depth + 1, is_value=True)

    def _end(self, _name: str) -> None:
        self._add_text()
        self.depth -= 1
        self.trees.leave(self.depth)

    def _add_text(self) -> None:
        if self.texts and (words := "".join(self.texts).split()):
            self.trees.add(" ".join(words), self.depth, is_value=True)
        self.texts.clear()

    def _check_entity(self, name: str, is_parameter: bool, value: str | None, *_: Any) -> None:
        """Short entities that name no others cannot blow a document up. Parameter entities stay unused."""
        if value and not is_parameter and (len(value) > LONGEST_ENTITY or _NAMES_ENTITY.search(value)):
            raise self._fault(
                f"the entity {name!r} names another, or has over {LONGEST_ENTITY} characters. Such entities "
                "can exhaust memory. Write its text in its place."
            )

    def _refuse_external(self, name: str, *_: Any) -> int:
        raise self._fault(
            f"the entity {name!r} is external, and those are never read. Write its text in its place."
        )

    def _fault(self, fault: str) -> InputError:
        return InputError(f"{self.path}, line {self.parser.CurrentLineNumber}: {fault}")
