# `make docs` builds the site. It needs no network, neither to build nor to be read and searched.
site_name: relgaze
site_dir: build/site

theme:
  name: material
  # Its fonts would come from the network.
  font: false
  features: [content.code.copy, navigation.footer, navigation.tabs, search.highlight]
extra:
  polyfills: [site/iframe-worker.js]
extra_css: [site/tables.css]

plugins:
  - search:
      # Finds relgaze.plot by "plot", and keeps a name such as first_pass_ms whole.
      separator: '[\s\-.,:;()]+'
  - offline

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3

validation:
  absolute_links: warn
  anchors: warn
  omitted_files: warn
  unrecognized_links: warn

nav:
  - Start:
      - Find your task: README.md
      - tutorial.md
  - Guides:
      - guides/tasks.md
      - guides/piloting.md
      - guides/trackers.md
      - guides/sessions.md
      - guides/kit.md
      - guides/live.md
      - guides/importing.md
      - guides/webcams.md
      - guides/analysis.md
      - guides/review.md
      - guides/exclusions.md
      - guides/report.md
      - guides/sharing.md
      - guides/keeping.md
      - guides/predicting.md
      - guides/training.md
      - guides/exploring.md
      - guides/recommending.md
      - guides/python.md
  - Reference:
      - reference/commands.md
      - reference/settings.md
      - reference/columns.md
      - reference/python.md
      - reference/limits.md
      - reference/text.md
      - reference/sheets.md
      - reference/recordings.md
      - reference/bids.md
      - reference/study.md
      - reference/output.md
      - reference/model-file.md
  - Methods:
      - methods/quality.md
      - methods/fixations.md
      - methods/lines.md
      - methods/measures.md
      - methods/features.md
      - methods/models.md
      - methods/evaluation.md
      - methods/states.md
      - methods/recommending.md
      - methods/simulation.md
  - Results:
      - results/README.md
      - results/relevance.md
      - results/analysis.md
      - results/states.md
      - results/recommending.md
      - results/thesis.md
      - results/speed.md
  - The thesis's estimators: thesis/estimators.md
  - The code:
      - architecture.md
      - contributing.md
      - checks.md
