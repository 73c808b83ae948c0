"""Three published studies, on simulated scans."""

from nirx.studies import irradiated_rice, lotus_seeds, rice_texture

__all__ = ["irradiated_rice", "lotus_seeds", "rice_texture"]
