steps:
  - name: collect          # bring the sources up to date, for the researchers to search
  - name: research         # a planner splits the topic; researchers answer, side by side
    options:
      questions: 6         # the most questions to ask
      planner: planner.md
      researcher: researcher.md
  - name: draft            # the writer sees only the researchers' cited summaries
    instructions: writer.md
    prompt: draft.md
  - name: article          # the draft becomes an article, with the passages that it cites
    options:
      text: "{{ draft }}"
  - name: prepare          # title, digest, tags, category, slug
  - name: check            # code and a model check every claim; the writer mends what it can
  - name: deliver          # stage the draft for review
