"""What the user says of how images are to be read and described."""

from dataclasses import dataclass

from complexity.dynamic_range import SCALES, Scale
from ontolens.arguments import check_pixel_size
from ontolens.errors import OntolensError
from ontolens.images.describing import descriptor_named
from ontolens.survey.chip_size import ChipSize


@dataclass(frozen=True)
class AddOptions:
    descriptor: str = "auto"
    pixel_size: float | None = None
    scale: Scale | None = None
    chip: ChipSize | None = None
    layer: str | None = None

    def __post_init__(self) -> None:
        if self.descriptor != "auto":
            descriptor_named(self.descriptor)
        check_pixel_size(self.pixel_size)
        if self.scale not in (None, *SCALES):
            raise OntolensError(f"--scale takes {', '.join(SCALES)}, not {self.scale!r}.")
