steps:
  - name: read             # Markdown, text and HTML; a bad file is listed and skipped
    uses: read_folder
    options:
      folder: documents    # in the home, or a whole path
  - name: extract          # one agent for each document, side by side
    for_each: read.documents
    prompt: extract.md
    model: fast
    cache: true            # a rerun pays only for the files that changed
    output:                # an answer of any other shape is sent back
      title: nonempty text
      summary: nonempty text
      steps: list of nonempty text
  - name: save             # one Markdown file, with a table of contents
    options:
      folder: reports
      file: "{{ read.name }}-{{ today }}"
      text: report.md
