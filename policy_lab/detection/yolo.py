"""Labelled frames in YOLO's layout: a data.yaml that names the kinds and the images, and a label file for each."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import yaml

from oracle.schema import Array
from oracle.sight.detector.model import MOST_KINDS
from policy_lab.data.decisions import DataError
from policy_lab.detection import YAML_SUFFIXES
from policy_lab.detection.images import SUFFIXES, image_size, images_in
from policy_lab.detection.labels import Labels, read_labels, read_text
from policy_lab.outputs import PathLike, say
from structured_policy import fold, shown

_KEYS_OF_SPLIT = {"train": ("train",), "validation": ("val", "valid", "validation"), "test": ("test",)}
_NOTHING = ("", "~", "null", "Null", "NULL", "None")


class Frame(NamedTuple):
    image: Path
    size: tuple[int, int]  # height and width
    labels: Labels

    def boxes(self, size: tuple[int, int]) -> Array:
        """In pixels of the image at this size."""
        return self.labels.boxes * (size[::-1] * 2)


class _TextLoader(yaml.BaseLoader):
    """Reads every value as text, so that kinds named `no`, `on` or `007` keep their names. It builds no object."""

    def construct_mapping(self, node: Any, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(
                        problem=f"{shown(key.value)} is given twice", problem_mark=key.start_mark
                    )
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def _yaml_file(data: PathLike) -> Path:
    path = Path(data).expanduser()
    if not path.is_dir():
        return path
    found = [each for each in sorted(path.iterdir()) if each.suffix.lower() in YAML_SUFFIXES]
    found = [each for each in found if each.name == "data.yaml"] or found
    if len(found) != 1:
        raise DataError(f"{data}: it holds {len(found)} YAML files; name the data.yaml that has train, val and names")
    return found[0]


def _parse(file: Path) -> dict[str, Any]:
    if file.suffix.lower() == ".zip":
        raise DataError(f"{file}: this is an archive; unpack it, and name the data.yaml inside")
    try:
        content = yaml.load(read_text(file).replace("\N{NO-BREAK SPACE}", " "), _TextLoader)  # as pasted from a page
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or getattr(error, "reason", "it is nested too deeply")
        raise DataError(f"{file}{f', line {mark.line + 1}' if mark else ''}: not valid YAML ({problem})") from None
    if not isinstance(content, dict):
        raise DataError(f"{file}: expected YOLO's data.yaml, with the keys train, val and names")
    return {fold(key): value for key, value in content.items() if value not in _NOTHING}


def _label_path(image: Path) -> Path:
    """The last folder named `images` becomes `labels`. With no such folder, the labels lie beside the images."""
    folders = list(image.parts[:-1])
    for place in reversed(range(len(folders))):
        if folders[place].lower() == "images":
            names = ("labels", "Labels", "LABELS")
            folders[place] = next((name for name in names if Path(*folders[:place], name).is_dir()), names[0])
            break
    return Path(*folders, image.stem + ".txt")


def _find_label(image: Path) -> Path | None:
    return next((path for path in (_label_path(image), image.with_suffix(".txt")) if path.is_file()), None)


def _parts(text: str) -> tuple[str, ...]:
    return PurePosixPath(text.strip().replace("\\", "/")).parts


class LabelledFrames:
    """A data.yaml. Its `download` key holds a script, which is never run."""

    def __init__(self, data: PathLike) -> None:
        self.file = _yaml_file(data)
        self._content = _parse(self.file)
        names = self._names()
        spellings = {fold(name): name for name in reversed(names)}
        self.kinds = tuple(dict.fromkeys(spellings[fold(name)] for name in names))  # numbers of one name are one kind
        self._kind_of_number = [self.kinds.index(spellings[fold(name)]) for name in names]
        self._keypoint_numbers = self._count_keypoint_numbers()

    def _error(self, key: str, problem: str) -> DataError:
        return DataError(f"{self.file}: {key}: {problem}")

    def _whole_number(self, key: str, text: Any) -> int:
        if not (isinstance(text, str) and text.strip().isdecimal() and len(text) < 10):
            raise self._error(key, f"expected a whole number, got {shown(text)}")
        return int(text)

    def _names_in_order(self, names: Mapping[str, Any]) -> list[Any]:
        numbered = {self._whole_number("names", number): name for number, name in names.items()}
        if missing := set(range(len(names))) - numbered.keys():
            raise self._error("names", f"number {min(missing)} is missing; number the kinds from 0, with no gap")
        return [numbered[number] for number in range(len(names))]

    def _names(self) -> tuple[str, ...]:
        names = self._content.get("names")
        if isinstance(names, dict):
            names = self._names_in_order(names)
        if not (isinstance(names, list) and names):
            raise self._error("names", f"expected the kinds' names, such as [player, coin]; got {shown(names)}")
        for number, name in enumerate(names):
            if not (isinstance(name, str) and name.strip()):
                raise self._error("names", f"number {number} needs a name, got {shown(name)}")
        if len(names) > MOST_KINDS:
            raise self._error("names", f"{len(names)} kinds are past the limit of {MOST_KINDS}; join some")
        if "nc" in self._content and self._whole_number("nc", self._content["nc"]) != len(names):
            raise self._error("nc", f"it is {self._content['nc']}, but there are {len(names)} names; correct either")
        return tuple(name.strip() for name in names)

    def _count_keypoint_numbers(self) -> int:
        """In a data set of poses, these follow each box."""
        shape = self._content.get("kpt_shape", ["0", "0"])
        if not (isinstance(shape, list) and len(shape) == 2):
            raise self._error("kpt_shape", f"expected two numbers, such as [17, 3]; got {shown(shape)}")
        return self._whole_number("kpt_shape", shape[0]) * self._whole_number("kpt_shape", shape[1])

    def _roots(self) -> list[Path]:
        """Where relative paths may start. `path` is often that of the machine which the data came from."""
        here = self.file.parent
        path = self._content.get("path")
        if path is None:
            return [here]
        if not isinstance(path, str):
            raise self._error("path", f"expected a folder, got {shown(path)}")
        root = Path(os.path.expanduser(Path(*_parts(path))))
        return [here / root, here, root, here / root.name]

    def _places(self, text: str, roots: Sequence[Path]) -> Iterator[Path]:
        """What a path may mean, the likeliest first."""
        parts = _parts(text)
        for root in roots:
            yield root / os.path.expanduser(Path(*parts))
        # Roboflow writes ../train/images for a folder beside the file, CVAT data/images/..., and others a whole path.
        # A last part alone, such as `images`, could be any folder.
        for skipped in range(1, len(parts) - (set(parts[:-1]) != {".."})):
            for root in roots:
                yield root.joinpath(*parts[skipped:])

    def _find(self, text: str, roots: Sequence[Path]) -> Path | None:
        return next((place for place in self._places(text, roots) if os.path.exists(place)), None)

    def _listed_images(self, listing: Path) -> Iterator[Path]:
        roots = [listing.parent, *self._roots()]
        for number, line in enumerate(read_text(listing).split("\n"), 1):
            if line.strip():
                image = self._find(line, roots)
                if image is None:
                    raise DataError(f"{listing}, line {number}: there is no image {shown(line.strip())}")
                yield image

    def _images(self, key: str, entry: Any) -> list[Path]:
        if not (isinstance(entry, str) and entry.strip()):
            raise self._error(
                key, f"expected a folder of images, a file that lists them, or a list; got {shown(entry)}"
            )
        place = self._find(entry, self._roots())
        if place is None:
            fix = "fetch the data yourself, as its download script is never run" if "download" in self._content else ""
            raise self._error(key, f"there is no {self._roots()[0] / entry}; {fix or 'correct the path'}")
        if place.is_file():
            return [place] if place.suffix.lower() in SUFFIXES else list(self._listed_images(place))
        return images_in(place)

    def _key(self, split: str) -> str | None:
        return next((key for key in _KEYS_OF_SPLIT[split] if self._content.get(key)), None)

    def has(self, split: str) -> bool:
        return self._key(split) is not None

    def images(self, split: str) -> list[Path]:
        key = self._key(split)
        if key is None:
            name = _KEYS_OF_SPLIT[split][0]
            raise self._error(name, f"this key is missing; add a line such as '{name}: images/{name}'")
        entries = self._content[key] if isinstance(self._content[key], list) else [self._content[key]]
        found = {Path(os.path.abspath(image)): None for entry in entries for image in self._images(key, entry)}
        if not found:
            raise self._error(key, f"there is no image in {shown(self._content[key])}; expected PNG or JPEG files")
        return list(found)

    def frames(self, split: str) -> list[Frame]:
        """`split` is train, validation or test."""
        label_files = {image: _find_label(image) for image in self.images(split)}
        frames = [
            Frame(image, image_size(image), read_labels(label, self._kind_of_number, self._keypoint_numbers))
            for image, label in label_files.items()
        ]
        if not any(len(frame.labels.kinds) for frame in frames):
            example = f"the labels of {frames[0].image.name} belong in {_label_path(frames[0].image)}"
            raise self._error(str(self._key(split)), f"no image has a labelled object; {example}")
        if unlabelled := [image for image, label in label_files.items() if label is None]:
            count = f"{len(unlabelled)} of {len(frames)} images, such as {unlabelled[0].name},"
            say(f"{self._key(split)}: {count} have no label file, and are taken to hold no object.")
        return frames
