"""Files on their way between the machines of a cluster, which may share no file system."""

import os
import re
import shlex
import tomllib
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Parcel:
    """Each file's contents and mode, by its relative path. Dask does not look inside a class."""

    files: dict[str, tuple[bytes, int]]

    @staticmethod
    def of(folder: Path, entries: Iterable[str | Path]) -> "Parcel":
        """An entry is a file or a whole folder. One that is missing is left out."""
        roots = [folder / entry for entry in entries]
        paths = [path for root in roots for path in (root, *sorted(root.rglob("*")))]
        return Parcel(
            {
                os.path.relpath(path, folder): (path.read_bytes(), path.stat().st_mode & 0o777)
                for path in paths
                if path.is_file()
            }
        )

    def checksum(self, name: str) -> int:
        return zlib.crc32(self.files[name][0]) if name in self.files else 0

    def unpack(self, folder: Path) -> None:
        """In the order of packing. Each file appears whole or not at all."""
        folder.mkdir(parents=True, exist_ok=True)
        for name, (contents, mode) in self.files.items():
            if leaves_folder(name):
                raise ValueError(f"{name} lies outside {folder}")
            path = folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            partial = folder / "parcel.unfinished"
            with partial.open("wb") as file:
                file.write(contents)
                file.flush()
                os.fsync(file.fileno())
            partial.chmod(mode)
            partial.replace(path)


def leaves_folder(name: str | Path) -> bool:
    return os.path.isabs(name) or os.path.normpath(name).split(os.sep)[0] == os.pardir


def strings_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)


def files_named(texts: Iterable[str], folder: Path) -> Iterator[Path]:
    """As in `my.toml`, `--profile=my.toml`, `lib:./k.so` and `cmd:python k.py`."""
    for text in texts:
        bare = re.sub(r"^(--[\w-]+=)?((lib|cmd):)?", "", text)
        try:
            words = shlex.split(bare)
        except ValueError:
            words = []
        paths = [folder / word for word in {bare, *words} if not os.path.isabs(word)]
        yield from (Path(os.path.normpath(path)) for path in paths if os.path.isfile(path))


def folder_of_configuration() -> Path:
    """That of the nearest qverify.toml, as the program finds it; or else the working folder."""
    here = Path.cwd()
    return next((up for up in (here, *here.parents) if os.path.lexists(up / "qverify.toml")), here)


def inputs_of(arguments: list[str], extra: list[str]) -> tuple[Parcel, Path]:
    """The files that a command names by relative paths, and those that its TOML files name.

    They are packed as seen from the configuration's folder. Also gives the working folder so.
    """
    for name in extra:
        if not os.path.exists(name):
            raise ValueError(f"--send: there is no {name}")
    root = folder_of_configuration()
    working_folder = Path.cwd().relative_to(root)
    found = {Path(name) for name in extra}
    waiting = set(files_named([*arguments, os.path.relpath(root / "qverify.toml")], Path()))
    while waiting:
        path = waiting.pop()
        found.add(path)
        if path.suffix == ".toml":
            table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
            waiting |= set(files_named(strings_in(table), path.parent)) - found
    for path in found:
        if leaves_folder(working_folder / path):
            raise ValueError(
                f"{path} cannot be sent to the workers; run from a folder that holds it, "
                "or name it by an absolute path that they all have"
            )
    return Parcel.of(root, sorted(working_folder / path for path in found)), working_folder
