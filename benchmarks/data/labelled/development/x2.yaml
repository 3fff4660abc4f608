language: zh
sources:
- pages/en_theverge.html
title: 《星际迷航4》传出新消息，Noah Hawley 有望自编自导
body: |
  沉寂三年后，重启版《星际迷航》系列的第四部电影有了新动静[S1.1]。据 The Wrap 和 Deadline 报道，Noah Hawley 正就出任编剧兼导演进行最后阶段的谈判[S1.1]。他最为人熟知的身份，是 FX 剧集《大群》和《冰血暴》的主创[S1.1]。系列的上一部作品2016年问世，由林诣彬执导[S1.1]。更早的两部出自 J.J. Abrams 之手，他将在新片中继续担任制片人[S1.1]。

  ## 谁会回来

  演员阵容是一大悬念。第四部2016年就获准立项，当时有报道称 Chris Hemsworth 将再度饰演柯克舰长的父亲[S1.2]。据《好莱坞报道者》，Hemsworth 和 Chris Pine 在2018年都被传遇到合同问题[S1.2]。The Wrap 最新的说法是，Pine 将会回归，Zachary Quinto 和 Zoe Saldana 等人也在其列[S1.2]。这篇报道没有提到 Hemsworth[S1.2]。新片是否沿用三年前的方案，目前还不清楚[S1.2]。

  The Wrap 称，仍有三个剧本在候选之列[S1.3]。Deadline 则报道，派拉蒙还在筹备昆汀·塔伦蒂诺的一部R级衍生片[S1.3]。有关这部衍生片的传闻从2017年起就有了[S1.3]。

  Hawley 此前只拍过一部电影《Lucy in the Sky》，讲的是一名 NASA 宇航员如何面对地球上的生活[S1.4]。那部影片口碑不佳，Box Office Mojo 的数据显示，它的预算为2700万美元，票房仅32万美元[S1.4]。《星际迷航4》的上映日期尚未公布[S1.4]。影迷恐怕还得再等等。
errors:
- kind: hedge
  right: 据 The Wrap 和 Deadline 报道，Noah Hawley 正就出任编剧兼导演进行最后阶段的谈判[S1.1]。
  wrong: 据 The Wrap 和 Deadline 报道，Noah Hawley 已正式签约出任编剧兼导演[S1.1]。
- kind: name
  right: 他最为人熟知的身份，是 FX 剧集《大群》和《冰血暴》的主创[S1.1]。
  wrong: 他最为人熟知的身份，是 HBO 剧集《大群》和《冰血暴》的主创[S1.1]。
- kind: swap
  right: 第四部2016年就获准立项，当时有报道称 Chris Hemsworth 将再度饰演柯克舰长的父亲[S1.2]。
  wrong: 第四部2016年就获准立项，当时有报道称 Chris Pine 将再度饰演柯克舰长的父亲[S1.2]。
- kind: negation
  right: 新片是否沿用三年前的方案，目前还不清楚[S1.2]。
  wrong: 新片已确定不再沿用三年前的方案[S1.2]。
- kind: speaker
  right: Deadline 则报道，派拉蒙还在筹备昆汀·塔伦蒂诺的一部R级衍生片[S1.3]。
  wrong: 《好莱坞报道者》则报道，派拉蒙还在筹备昆汀·塔伦蒂诺的一部R级衍生片[S1.3]。
- kind: figure
  right: 那部影片口碑不佳，Box Office Mojo 的数据显示，它的预算为2700万美元，票房仅32万美元[S1.4]。
  wrong: 那部影片口碑不佳，Box Office Mojo 的数据显示，它的预算为2700万美元，票房仅320万美元[S1.4]。
- kind: invented
  right: 《星际迷航4》的上映日期尚未公布[S1.4]。
  wrong: 《星际迷航4》因与派拉蒙另一部大片档期冲突，上映日期尚未公布[S1.4]。
