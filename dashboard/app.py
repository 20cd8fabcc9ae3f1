"""The script that Streamlit runs. Its argument is what to open."""

import sys

from msrlab.dashboard.page import show_page

show_page(sys.argv[1])
