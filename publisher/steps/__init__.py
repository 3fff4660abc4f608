"""What a workflow step can be.

Start at `pipeline`, which advances a run, and `graph`, which names every kind of step.
Each kind has a module of its name, and these help it:

    collect     polling, coverage, novelty, forecast
    pick        choose, ordered, confirm, filtered, leads, evidence
    write       reading_tools, digest
    prepare     metadata
    check       reports, judge, mend
    deliver     notices, covers, images, posts, after_restore, and the courier in `delivery`
    research    planner, researcher
    agent       toolbox
    article, read_folder, save

The rest serve several:

    What a step is given      services, context, snapshot, options, variables
    Calling models            agent_maker, metered, daily_cap, recalling, patience, shortening
    Work left undone          shortfalls, finish
    For doctor                shapes
    Runs of one step          errands, editing, learn
    Around a run              asking, spoilt, heartbeat, ahead, parallel

A task may be run again from its start at any time. So whatever a prompt is built from must come
out the same each time, or be recorded with `task.journal.once`.
"""
