# The steps, in order. Leave them all out to get these same ones.
steps:
  - name: collect          # read the sources and shortlist the stories
  - name: pick             # the topic agent chooses
    confirm: false         # true: you confirm the topics, and can add your view, before any is written
  - name: write            # one writer agent for each topic, side by side
    for_each: pick
  - name: prepare          # the publisher agent: title, digest, tags, category, slug
    for_each: write
  - name: check            # code and a model check every claim; the writer mends what it can
    for_each: prepare
  - name: deliver          # stage the drafts for review
    for_each: check
