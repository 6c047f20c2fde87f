"""Sphinx settings. `setup.py` builds the manual into the package, where F1 finds it."""

project = "Orange3-Dementia"
extensions = ["myst_parser"]
myst_heading_anchors = 3
exclude_patterns = ["html", "generated"]
html_theme = "alabaster"
html_theme_options = {"page_width": "1150px", "fixed_sidebar": False, "show_powered_by": False}
html_sidebars = {"**": ["about.html", "searchfield.html", "navigation.html"]}
html_copy_source = html_show_copyright = False
