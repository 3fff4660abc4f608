"""The words by which names are told from other text, in Chinese and English."""

SURNAMES = (
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林罗高郑梁谢宋唐许韩邓冯曹彭曾肖田董潘袁蔡蒋余于杜叶程魏"
    "苏吕丁任卢姚沈钟姜崔谭陆范汪廖石金韦贾夏付傅方邹熊白孟秦邱侯江尹薛闫阎段雷龙黎史陶贺毛郝顾"
    "龚邵万覃武钱戴严莫孔常汤康易乔赖文施洪辛柯庄温牛樊葛邢安齐伍庞颜倪聂章鲁岳翟殷詹申耿俞兰焦"
    "左柳甘祝包宁尚符舒阮纪梅童凌毕季裴霍涂苗谷盛曲翁冉骆蓝路游靳管柴蒙鲍华喻祁蒲房滕屈饶牟艾穆"
    "卓古吉缪简项褚娄窦戚岑景党宫费卜冷晏席卫米柏宗瞿桂佟臧闵苟邬卞姬仇栾隋刁沙荣巫寇桑郎甄丛仲"
    "虞敖巩佘池麦苑迟邝封匡鞠荆冀胥鄢谌奚粟冼蔺仝郜阚屠朴禹祖漆卿狄芮扈晁阙邸雍辜裘亓邰赫杭逯嵇湛茅"
)
DOUBLE_SURNAMES = "欧阳|司马|上官|诸葛|皇甫|令狐|司徒|慕容|夏侯|尉迟|端木"
# Characters of grammar, which hardly occur in a given name.
NOT_IN_NAMES = (
    "的了是在和与及或等也都还就又再将已被把对从向给让称说表认指介告透强这那其该此他她它我你们个些"
    "不没未无很较最更上下中前后内外里时日月年者员们部局院所司厅处室组队方面级层度种类项次位则却并"
    "而但因以于为到曾均每各某谁么吗呢吧说道会能要可应"
)
# Of those, the ones that can open or close a given name, as in 王向明 and 李强.
MAY_OPEN_GIVEN_NAMES = "向中道会可应方以为时日月"
MAY_CLOSE_GIVEN_NAMES = "强年中方月和道"
JOB_TITLES = (
    "董事长|总经理|经理|总裁|总监|创始人|创办人|合伙人|负责人|发言人|主持人|执行官|CEO|CTO|CFO|COO"
    "|主任|主席|总理|书记|秘书长|理事长|[部司局厅处科省市县区镇村院所校会行社厂队站馆组署州庭]长"
    "|教授|研究员|分析师|工程师|设计师|经济学家|科学家|专家|学者|院士|博士|律师|医生|医师|记者"
    "|教练|导演|作家|委员|常委|顾问|主管|助理|总编辑|主编|村民|市民|居民|店主|车主|网友"
)
# Everyday words that open with a surname.
NOT_NAMES = """
高度 高管 高层 高校 高手 高兴 高声 高调 高效 高速 高达 高峰 高质 高水 高新 高端 高价 高温 高频 高低
方面 方案 方法 方式 方向 方便 方才 任何 任务 任职 任命 任期 任内 任由 周一 周二 周三 周四 周五 周六
周末 周边 周围 周期 马上 曾经 曾任 曾多 许多 许可 何时 何况 何以 何种 于是 余额 余下 金融 金额 金属
金价 黄金 白天 白宫 白皮 石油 石化 文章 文件 文化 文中 文字 文旅 文明 文末 文档 安全 安排 安装 安置
安卓 常常 常见 常年 常务 常规 常用 严格 严重 严肃 严厉 严正 严禁 万元 万人 万亿 万一 程序 程度 陈述
陆续 陆地 范围 罗列 钱包 付款 付费 付出 简单 简称 简要 简短 简历 简介 项目 管理 管道 管控 包括 包含
包装 路透 路线 路段 路径 游客 游戏 房价 房东 房企 房地 房屋 房贷 申请 申报 施工 施行 温度 温和 康复
武汉 江苏 江西 苏州 郑州 杭州 宁波 宁夏 兰州 温州 常州 徐州 安徽 吉林 甘肃 韩国 华为 华尔 华盛 华南
华北 华东 齐声 纪录 纪委 章程 符合 毕业 毕竟 季度 季报 费用 冷静 卫生 卫星 卫健 景区 党委 党组 宗旨
封面 尚未 尚无 尚需 古代 蓝图 龙头 雷达 史上 田间 林业 叶片 夏季 夏天 毛利 顾客 顾问 董事 董秘 段落
谢绝 祝贺 焦点 焦虑 左右 易于 莫过 胡乱 郑重 唐突 谷歌 苗头 盛赞 曲线 童年 凌晨 麦克 荣耀 荣获 沙特
仲裁 巩固 屈指 牛市 白酒 汪洋 熊猫 孔子 孙子 张贴 张开 王者 王牌 席位 席间 宁可 宁愿 武器 洪水 齐聚
"""
ORGANIZATION_KINDS = "大学|研究院|研究所|集团|证券|银行|医院|基金会|日报|晚报|时报"
# What stands before a kind of organisation without naming one.
NOT_ORGANIZATIONS = """
商业 大型 小型 中小 国有 民营 私营 公立 私立 地方 当地 本地 国内 国外 海外 外资 投资 中央 知名 著名
顶尖 重点 普通 传统 企业 整个 相关 部分 多数 少数 附近 定点 专科 综合 三甲 基层 社区 跨国 科技 汽车
进入 考上 就读 毕业 来自 送往 前往 包括 通过 利益 犯罪 发行 持有 合作 旗下 下属 独立 慈善 公益 一流
"""

CHINESE_BRAND_NAMES = {
    "alibaba": "阿里",
    "amazon": "亚马逊",
    "android": "安卓",
    "apple": "苹果",
    "baidu": "百度",
    "bmw": "宝马",
    "byd": "比亚迪",
    "bytedance": "字节跳动",
    "catl": "宁德时代",
    "cctv": "央视",
    "deepseek": "深度求索",
    "dingtalk": "钉钉",
    "dji": "大疆",
    "facebook": "脸书",
    "google": "谷歌",
    "harmonyos": "鸿蒙",
    "huawei": "华为",
    "iflytek": "讯飞",
    "intel": "英特尔",
    "jd": "京东",
    "mediatek": "联发科",
    "microsoft": "微软",
    "netease": "网易",
    "nio": "蔚来",
    "nvidia": "英伟达",
    "qualcomm": "高通",
    "qwen": "千问",
    "samsung": "三星",
    "sensetime": "商汤",
    "smic": "中芯国际",
    "sony": "索尼",
    "tencent": "腾讯",
    "tesla": "特斯拉",
    "tsmc": "台积电",
    "twitter": "推特",
    "wechat": "微信",
    "xiaomi": "小米",
    "xpeng": "小鹏",
    "zte": "中兴",
}

# Each American state's postal code, then the words of its name other than a compass point.
US_STATES = """
AL:alabama AK:alaska AZ:arizona AR:arkansas CA:california CO:colorado CT:connecticut DE:delaware
FL:florida GA:georgia HI:hawaii ID:idaho IL:illinois IN:indiana IA:iowa KS:kansas KY:kentucky
LA:louisiana ME:maine MD:maryland MA:massachusetts MI:michigan MN:minnesota MS:mississippi
MO:missouri MT:montana NE:nebraska NV:nevada NH:new_hampshire NJ:new_jersey NM:new_mexico
NY:new_york NC:carolina ND:dakota OH:ohio OK:oklahoma OR:oregon PA:pennsylvania RI:rhode_island
SC:carolina SD:dakota TN:tennessee TX:texas UT:utah VT:vermont VA:virginia WA:washington
WV:virginia WI:wisconsin WY:wyoming
"""

# Each place's Chinese names, then how its English names and their adjectives begin.
PLACES = """
日本/Japan 韩国/Korea 德国/German 法国/France/French 英国/Britain/British/UK/England/Kingdom
俄罗斯/Russia 加拿大/Canad 澳大利亚/澳洲/Australia 西班牙/Spain/Spanish 意大利/Ital 巴西/Brazil
荷兰/Netherlands/Dutch 瑞士/Switzerland/Swiss 瑞典/Swed 挪威/Norw 芬兰/Finland/Finnish 越南/Vietnam
丹麦/Denmark/Danish 墨西哥/Mexic 泰国/Thai 新加坡/Singapor 马来西亚/Malaysia 以色列/Israel
印度尼西亚/印尼/Indonesia 沙特/Saudi 土耳其/Turk 伊朗/Iran 埃及/Egypt 乌克兰/Ukrain 智利/Chile
波兰/Poland/Polish 爱尔兰/Ireland/Irish 新西兰/Zealand 阿根廷/Argentin 匈牙利/Hungar 非洲/Africa
拉美/拉丁美洲/Latin 东盟/ASEAN 欧洲/欧盟/Europe/EU 夏威夷/Hawaii 加州/加利福尼亚/California
得州/德州/得克萨斯/Texas 佛罗里达/Florida 纽约/York 伦敦/London 巴黎/Paris 柏林/Berlin 东京/Tokyo
洛杉矶/Angeles 旧金山/Francisco 西雅图/Seattle 芝加哥/Chicago 波士顿/Boston 北京/Beijing
上海/Shanghai 天津/Tianjin 重庆/Chongqing 广州/Guangzhou 深圳/Shenzhen 杭州/Hangzhou 南京/Nanjing
武汉/Wuhan 成都/Chengdu 西安/Xian 苏州/Suzhou 郑州/Zhengzhou 长沙/Changsha 合肥/Hefei 青岛/Qingdao
大连/Dalian 宁波/Ningbo 厦门/Xiamen 珠海/Zhuhai 沈阳/Shenyang 济南/Jinan 昆明/Kunming 香港/Kong
长春/Changchun 南昌/Nanchang 太原/Taiyuan 兰州/Lanzhou 贵阳/Guiyang 南宁/Nanning 无锡/Wuxi
福州/Fuzhou 哈尔滨/Harbin 澳门/Maca 台湾/Taiwan 河北/Hebei 河南/Henan 山东/Shandong 山西/Shanxi
陕西/Shaanxi 湖北/Hubei 湖南/Hunan 广东/Guangdong 广西/Guangxi 江苏/Jiangsu 浙江/Zhejiang 安徽/Anhui
福建/Fujian 江西/Jiangxi 四川/Sichuan 贵州/Guizhou 云南/Yunnan 海南/Hainan 辽宁/Liaoning 吉林/Jilin
黑龙江/Heilongjiang 甘肃/Gansu 青海/Qinghai 宁夏/Ningxia 新疆/Xinjiang 西藏/Tibet 内蒙古/Mongolia
印度/India
"""
