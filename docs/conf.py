"""Sphinx settings. The source folder is the whole checkout, so links work as they do on GitHub."""

project = "nirx"
root_doc = "docs/index"
include_patterns = ["*.md", "docs/*.md", "datasets/*.md", "tutorials/*.md", "tutorials/*.ipynb"]
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme = "furo"
default_role = "literal"
autodoc_member_order = "bysource"
napoleon_use_ivar = True
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
nb_execution_mode = "off"  # the tests run the notebooks; the site shows their stored outputs
