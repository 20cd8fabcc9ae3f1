from msrlab.studies.page import page as page
