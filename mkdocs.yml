site_name: rocs_ppl
theme: readthedocs
strict: true
exclude_docs: "*.py"
validation:
  omitted_files: warn
  anchors: warn

nav:
  - Home: index.md
  - Networks: [inputs.md, datasets.md]
  - ROCS:
      - model.md
      - results.md
      - diagnostics.md
      - plots.md
      - large-networks.md
      - counts.md
      - signs.md
      - regression.md
      - sampler.md
      - custom-models.md
  - Missing links: predictor.md
  - Studies: [studies.md, baselines.md]
  - Node classification: mixed-graphs.md
  - Measurements: measurements.md
  - Reference:
      - API: reference.md
      - command-line.md
      - file-format.md
      - architecture.md

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_section_style: list
            docstring_options: { warnings: false }
            filters: ["!^_"]
            heading_level: 3
            inherited_members: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
