"""Local descriptors to one vector an image: vocabularies, coding schemes and spatial pyramids."""
