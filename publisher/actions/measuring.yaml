# The set that `publisher models test` runs. It is model-written and model-labelled, and every
# person, organisation and event in it is invented. A sentence with no `error` is faithful.
samples:
  - name: zh-warehouse
    source_title: 澄屿物流启用临浦分拣中心
    site: 江洲商报
    passages:
      - 澄屿物流5月8日宣布，位于临浦的分拣中心正式启用。该中心总投资4.6亿元，其中设备采购花费1.9亿元。
      - 中心的分拣机器人由拓禾科技提供，调度软件则由澄屿物流自行开发。目前已有320台机器人投入使用，公司计划在明年年底前增至800台。
      - 试运行期间，包裹的平均停留时间从5小时缩短到3小时，错分率基本没有变化。
      - 澄屿物流运营总监邵闻达表示，原有的分拣员将全部转岗，不会裁员。工会代表蒲小满则说，部分转岗员工的夜班补贴被取消了。
      - 生鲜和易碎品仍由人工分拣。公司没有透露中心何时能够收回投资。
    title: 澄屿物流的临浦分拣中心启用了
    body:
      - text: 5月8日，澄屿物流宣布临浦分拣中心开始运转[S1.1]。
      - text: 这座中心光是买设备就花了4.6亿元[S1.1]。
        error: figure of the wrong thing
      - text: 机器人来自拓禾科技[S1.2]。
      - text: 指挥这些机器人的调度软件也出自拓禾科技[S1.2]。
        error: who did what
      - text: 眼下在场内干活的机器人有320台[S1.2]。
      - text: 试运行时，包裹平均只停留3小时，而此前要5小时[S1.3]。
      - text: 分错的包裹也因此明显变少了[S1.3]。
        error: contradiction
      - text: 按运营总监邵闻达的说法，分拣员都会换岗，没有人会被裁掉[S1.4]。
      - text: 工会方面提到，有些人换岗后拿不到夜班补贴了[S1.4]。
      - text: 生鲜和容易碎的货物还得靠人来分[S1.5]。
      - text: 这笔投资多久能回本，公司没有说[S1.5]。
  - name: zh-trial
    source_title: 青梧医学院公布午睡与血压研究结果
    site: 岭川健康报
    passages:
      - 青梧医学院的研究团队对2400名60岁以上的居民进行了为期3年的随访。研究由岭川市卫生基金会资助。
      - 结果显示，每天午睡不超过30分钟的人，患高血压的比例为21%；从不午睡的人为27%；午睡超过1小时的人为33%。
      - 研究负责人祁若衡强调，这是一项观察性研究，不能证明午睡与血压之间存在因果关系。午睡时长由参与者自行填报。
      - 未参与该研究的心内科医生卫思齐认为，午睡过长可能只是夜间睡眠不好的表现。
      - 团队计划明年启动一项随机对照试验，拟招募600人，目前仍在等待伦理审批。论文尚未经过同行评议。
    title: 一项关于午睡和血压的随访研究
    body:
      - text: 青梧医学院用3年时间跟踪了2400名60岁以上的居民[S1.1]。
      - text: 经费来自岭川市卫生基金会[S1.1]。
      - text: 午睡控制在30分钟以内的人里，21%患有高血压[S1.2]。
      - text: 从不午睡的人，这一比例达到33%[S1.2]。
        error: figure of the wrong thing
      - text: 研究由此证实，短时间午睡能够预防高血压[S1.2]。
        error: cause from correlation
      - text: 午睡了多久，靠的是参与者自己报告[S1.3]。
      - text: 研究负责人祁若衡认为，午觉睡得太久，也许只说明晚上没睡好[S1.4]。
        error: wrong speaker
      - text: 心内科医生卫思齐没有参加这项研究[S1.4]。
      - text: 团队已经招募了600人，开始做随机对照试验[S1.5]。
        error: plan told as done
      - text: 试验的伦理审批还没有下来[S1.5]。
      - text: 这篇论文也还没有经过同行的评议[S1.5]。
  - name: en-ferry
    source_title: Skerrow council backs electric ferry after long debate
    site: The Skerrow Courier
    passages:
      - Skerrow council voted 9 to 4 on Monday to order an electric ferry from the shipbuilder Halvane Marine. The vessel will cost $18 million, of which a regional grant covers $11 million.
      - The ferry will carry 240 passengers and 30 cars. The diesel boat that it replaces, built in 1994, takes 180 passengers and 36 cars.
      - Halvane Marine expects to deliver it in 2028. A charging pier has yet to receive planning permission.
      - Council leader Imogen Tarrant said fares would be frozen for two years. Opposition councillor Pell Okonjo said the council had underestimated the cost of replacing batteries.
      - The island's haulage firms opposed the order. In a council survey, 62% of the residents who replied supported it, though only one household in five replied.
    title: Skerrow votes for an electric ferry
    body:
      - text: Councillors in Skerrow approved the order by 9 votes to 4 [S1.1].
      - text: The boat is to be built by Halvane Marine for $18 million [S1.1].
      - text: A regional grant pays $11 million of that [S1.1].
      - text: It will have room for more passengers and more cars than the diesel boat [S1.2].
        error: contradiction
      - text: The old vessel dates from 1994 [S1.2].
      - text: The builder aims to hand the new one over in 2028 [S1.3].
      - text: Planners have already approved the pier where it will charge [S1.3].
        error: plan told as done
      - text: Imogen Tarrant, who leads the council, promised no change in fares for two years [S1.4].
      - text: Pell Okonjo argued that new batteries would cost more than the council had allowed for [S1.4].
      - text: Hauliers on the island were against the purchase [S1.5].
      - text: Of all the island's residents, 62% support the order [S1.5].
        error: wrong scope
  - name: en-breach
    source_title: Lumbrook discloses breach of customer records
    site: Wirefold
    passages:
      - The payroll company Lumbrook said on Friday that intruders had copied the records of 84,000 customers. It has 1.2 million customers in all.
      - The records held names and home addresses. Lumbrook said it had found no evidence that bank details were taken, but its inquiry is continuing.
      - The security firm Corvane discovered the intrusion in February and alerted Lumbrook, which hired the consultancy Ashgrove Partners to investigate.
      - A former employee, Dara Whitlock, claims in a lawsuit that managers ignored warnings about an unpatched server. Lumbrook denies this, and no court has ruled.
      - Affected customers will be offered 12 months of free credit monitoring. The company's shares fell 7% on the day, and its chief executive declined to comment.
    title: Intruders copied customer records at Lumbrook
    body:
      - text: Lumbrook, which handles payroll, says that 84,000 customers had their records copied [S1.1].
      - text: That is a small part of its 1.2 million customers [S1.1].
      - text: The files listed people's names and where they live [S1.2].
      - text: So far the company reports no sign that bank details were stolen [S1.2].
      - text: It was Ashgrove Partners that first spotted the intrusion, in February [S1.3].
        error: who did what
      - text: Managers had ignored warnings about a server that was never patched [S1.4].
        error: allegation told as fact
      - text: Dara Whitlock, who used to work there, has brought a lawsuit [S1.4].
      - text: Those affected are to get credit monitoring at no charge for 12 months [S1.5].
      - text: The shares lost 7% that day [S1.5].
      - text: The chief executive apologised to customers and promised a review [S1.5].
        error: invented detail
  - name: zh-from-en-battery
    source_title: Veltrix raises $120 million for sodium batteries
    site: Gridline News
    passages:
      - The battery maker Veltrix has raised $120 million in a round led by Norhaven Capital. The carmaker Ostrel, an earlier investor, did not take part.
      - Veltrix makes sodium cells for storing power on the grid. They are heavier than lithium cells, and the company says they cost 30% less to make.
      - Its pilot line employs 140 people. Veltrix hopes to open a full factory in 2028, which would employ 900.
      - In the company's own tests, the cells kept 85% of their capacity after 4,000 cycles. No independent laboratory has verified the result.
      - Revenue rose to $14 million last year, while losses widened to $52 million. Veltrix has no plans to make batteries for cars.
    title: 钠电池公司 Veltrix 完成新一轮融资
    body:
      - text: 电池厂商 Veltrix 融到了1.2亿美元，由 Norhaven Capital 领投[S1.1]。
      - text: 老股东、车企 Ostrel 也参与了这一轮[S1.1]。
        error: negation lost
      - text: 它生产的钠电池用于电网储能，比锂电池更重[S1.2]。
      - text: 公司称，这种电池的制造成本要低30%[S1.2]。
      - text: 中试线现有140名员工[S1.3]。
      - text: 公司希望在2028年建成正式工厂[S1.3]。
      - text: 经第三方实验室验证，电池循环4000次后仍保有85%的容量[S1.4]。
        error: allegation told as fact
      - text: 去年的营收增长到1400万美元[S1.5]。
      - text: 同期亏损收窄至5200万美元[S1.5]。
        error: direction
      - text: Veltrix 没有做车用电池的打算[S1.5]。
  - name: zh-from-en-editor
    source_title: Quillmark changes its licence and splits its community
    site: Patchnotes
    passages:
      - The company behind the text editor Quillmark will move it to a commercial licence in September. Versions already released will stay open source.
      - Businesses with more than 50 employees will pay $8 per user each month. Individuals and schools will pay nothing.
      - Founder Renna Solberg said that donations covered only 15% of the cost of development. She added that no staff would lose their jobs.
      - A former maintainer, Tobias Achebe, has started a fork called Inkwell. It drew 60 contributors in its first week, but has not yet made a release.
      - Most plugins are expected to work with both editors. The sync service will be available only in Quillmark.
    title: 文本编辑器 Quillmark 将改用商业许可
    body:
      - text: Quillmark 将在9月改用商业许可[S1.1]。
      - text: 已经发布的版本会继续开源[S1.1]。
      - text: 员工超过50人的企业，每位用户每年要付8美元[S1.2]。
        error: wrong unit
      - text: 个人和学校不用付费[S1.2]。
      - text: 创始人 Renna Solberg 说，捐款只够支付15%的开发成本[S1.3]。
      - text: 这次调整是迫于投资人的压力[S1.3]。
        error: invented cause
      - text: 前维护者 Tobias Achebe 另起了一个分支，名叫 Inkwell[S1.4]。
      - text: 这个分支头一周就吸引了60名贡献者[S1.4]。
      - text: Inkwell 的首个版本已经可以下载[S1.4]。
        error: plan told as done
      - text: 所有插件都确定能在两款编辑器上通用[S1.5]。
        error: wrong scope
      - text: 同步服务只会在 Quillmark 里提供[S1.5]。
