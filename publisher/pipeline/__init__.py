"""The steps of a run, from collecting stories to staging drafts.

Start at `advance`, which runs a workflow's steps, and `graph`, which names every kind of step.
Each built-in kind has a module of its name, and these help it:

    collect     polling, coverage, forecast
    pick        topic_agent, requested_topics, confirm, leads, evidence, preflight
    write       reading_tools, digest
    prepare
    check       judge, mend
    deliver     covers, and the `delivery` package

The kinds for users' own workflows are in `custom`. The rest serve several:

    What a step is given      context, recall
    Calling models            agents, fallbacks, request_shapes
    Retrying a run            discard, shortfalls, finish
    Runs of one step          follow_ups, learn
    Around a run              questions, warm_up

A task may be run again from its start at any time. So whatever a prompt is built from must come
out the same each time, or be recorded with `task.journal.once`.
"""
