"""The subject of a question that is typed into a search."""

import pytest

from publisher.domain.questions import find_subject

SUBJECTS = {
    "我们写过芯片吗": "芯片",
    "请问，咱们以前有没有发过关于芯片的文章？": "芯片",
    "芯片写过没有": "芯片",
    "芯片我们之前写过吗?": "芯片",
    "有哪些芯片相关的报道": "芯片",
    "上个月写了几篇芯片": "芯片",
    "我写过猫吗": "猫",
    "写过有机食品吗": "有机食品",
    "我们写过生成内容吗": "生成内容",
    "我们写过芯片和电池吗": "芯片 电池",
    "我们写过Ｃ＋＋吗": "c++",
    "Have we written about chips?": "chips",
    "did we ever cover chips before": "chips",
    "We’ve published anything on chips this month?": "chips",
    "How many articles about the Washington Post": "the washington post",
    "what did we write about post offices": "post offices",
    "have we covered post-quantum keys yet?": "post-quantum keys",
}


@pytest.mark.parametrize("question", SUBJECTS)
def test_a_question_is_cut_to_its_subject(question):
    assert find_subject(question) == SUBJECTS[question]


@pytest.mark.parametrize(
    "query", ["Cover letters", "Post Office report", "碳中和目标", "我们的太阳", "我们写过吗"]
)
def test_other_words_and_a_question_with_no_subject_stay_whole(query):
    assert find_subject(query) == query
