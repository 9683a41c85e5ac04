"""A sample is an image under a disturbance. Training images, their drifted copies and decoys are all one."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property

from extractors.arrays import Pixels
from featcomb_app.features.disturbances import Disturbance
from featcomb_app.features.scanning import Scan
from featcomb_app.images.decode import decode, decode_to_shape
from featcomb_app.images.view import View


@dataclass(frozen=True)
class Sample:
    scan: Scan
    disturbance: Disturbance = field(default_factory=Disturbance)

    @cached_property
    def digest(self) -> bytes:
        return hashlib.sha256(self.scan.digest + repr((self.disturbance, self.scan.side)).encode()).digest()

    def pixels(self, view: View) -> Pixels:
        if not self.disturbance.is_drift or self.scan.side >= view.size:
            return self.disturbance.apply(self.scan.pixels(view))
        # A camera disturbs its own pixels, before they are enlarged.
        own = decode_to_shape(self.scan.source, view=view)[0]
        return decode(self.disturbance.apply(own), View(view.size, channels=view.channels))
