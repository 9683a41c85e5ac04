"""A sample is an image, a disturbance and a region: drifted copies, decoys and close looks share one path."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property

from extractors.arrays import Pixels
from featcomb_app.features.disturbances import Disturbance
from featcomb_app.features.inspector import CloseLook, Inspector, Spot
from featcomb_app.features.scanning import Scan
from featcomb_app.images.decode import decode, decode_to_shape
from featcomb_app.images.view import View


@dataclass(frozen=True)
class Sample:
    scan: Scan
    disturbance: Disturbance = field(default_factory=Disturbance)
    #: The middle of the window for a close look, before any mirroring.
    region: Spot | None = None

    @cached_property
    def digest(self) -> bytes:
        return hashlib.sha256(self.scan.digest + repr((self.disturbance, self.scan.side)).encode()).digest()

    def close_look(self, inspector: Inspector, view: View) -> CloseLook:
        assert self.region is not None
        pixels = decode_to_shape(self.scan.source, inspector.finder.shape_for, view=view)[0]
        window = self.disturbance.apply(inspector.cut(pixels, self.region))
        return inspector.close_look(window, self.region, view)

    def pixels(self, view: View) -> Pixels:
        if not self.disturbance.is_drift or self.scan.side >= view.size:
            return self.disturbance.apply(self.scan.pixels(view))
        # A camera disturbs its own pixels, before they are enlarged.
        own = decode_to_shape(self.scan.source, view=view)[0]
        return decode(self.disturbance.apply(own), View(view.size, channels=view.channels))
