site_name: paddle-mlir
site_dir: build/site
# The site can be read straight from the folder, without a server.
use_directory_urls: false
strict: true
hooks: [scripts/site_hooks.py]
# The hook makes a page of each file here that the manual links to.
exclude_docs: |
  /examples/
  /gallery/
extra_css: [site.css]

theme:
  name: readthedocs
  highlightjs: false
  navigation_depth: 2

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Home: index.md
  - Start:
      - getting-started.md
      - install.md
  - Run models:
      - usage.md
      - deploying.md
      - quantization.md
      - performance.md
      - limits.md
  - Formats:
      - onnx.md
      - paddle.md
      - dygraph.md
      - formats.md
      - linalg.md
  - Write patterns:
      - tutorial.md
      - patterns.md
      - python-patterns.md
      - checking.md
      - gallery.md
      - natives.md
      - engine.md
  - Work on the compiler:
      - contributing.md
      - architecture.md
      - adding-an-op.md
      - writing-a-kernel.md
      - building-ir.md
      - development.md
      - sample-models.md
      - sweep.md
      - fuzzing.md
  - Reference:
      - reference/python.md
      - reference/passes.md
      - reference/library.md
      - reference/paddle.md
      - reference/onnx.md
      - reference/dygraph.md
      - reference/paddle-ops.md
