steps:
  - name: read             # text, HTML, PDF, DOCX, CSV and Excel; a bad file is listed and skipped
    uses: read_folder
    options:
      folder: documents    # in the home, or a whole path
      part_length: 5000    # words; a longer file is read in parts, and their answers are joined
  - name: extract          # one agent for each document, side by side
    for_each: read.documents
    prompt: extract.md
    model: fast
    cache: true            # a rerun pays only for what changed
    output:                # an answer of any other shape is sent back
      title: nonempty text
      summary: nonempty text
      steps: list of nonempty text
      facts: [{about: nonempty text, quote: quote}]   # code finds each quote in the file
  - name: overview         # where the documents disagree, and their main points
    options:
      compare: compare.md
      summary: summary.md
  - name: save             # one Markdown file: the overview, then each document
    options:
      folder: reports
      file: "{{ read.name }}-{{ today }}"
      text: report.md
