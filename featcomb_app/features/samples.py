"""A sample is an image, an augmentation and a region of interest. All features are computed from one."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property

from extractors.arrays import Pixels
from featcomb_app.features.augmentation import Augmentation
from featcomb_app.features.regions import RegionOfInterest, RoiCrop
from featcomb_app.features.scanning import Scan
from featcomb_app.images.decode import decode, decode_to_shape
from featcomb_app.images.view import View


@dataclass(frozen=True)
class Sample:
    scan: Scan
    augmentation: Augmentation = field(default_factory=Augmentation)
    region: RegionOfInterest | None = None

    @cached_property
    def digest(self) -> bytes:
        return hashlib.sha256(self.scan.digest + repr((self.augmentation, self.scan.side)).encode()).digest()

    def crop(self, view: View) -> RoiCrop:
        region = self.region
        assert region is not None
        pixels, _ = decode_to_shape(self.scan.source, lambda height, width: region.shape, view=view)
        return region.crop(self.augmentation.apply(region.cut(pixels)), view)

    def pixels(self, view: View) -> Pixels:
        if not self.augmentation.is_realistic or self.scan.side >= view.size:
            return self.augmentation.apply(self.scan.pixels(view))
        # A camera changes its own pixels, before they are enlarged.
        own = decode_to_shape(self.scan.source, view=view)[0]
        return decode(self.augmentation.apply(own), View(view.size, channels=view.channels))
