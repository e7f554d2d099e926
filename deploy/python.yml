# The Python of the image's sandboxes. What environment.yml has too is at the same version there.
channels:
  - conda-forge
dependencies:
  - python=3.13
  - numpy=2.5
  - pandas=3.0
  - matplotlib-base=3.11
  - openpyxl=3.1
  - scipy=1
  # For images that add packages to this one.
  - pip
