language: en
sources:
- pages/en_theverge.html
title: Noah Hawley nears the Star Trek captain's chair
body: |
  The Enterprise may be leaving dry dock at last. Noah Hawley is close to a deal to write and direct the rebooted series' fourth film, The Wrap and Deadline report [S1.1]. He is chiefly known as the creator of the FX shows Fargo and Legion [S1.1]. The last installment, Star Trek Beyond, came out in 2016 [S1.1]. Justin Lin directed that one, with J.J. Abrams producing [S1.1]. Abrams, who made the first two, will be a producer on the new picture [S1.1].

  ## Who is aboard?

  The sequel got the go-ahead three years ago, when Chris Hemsworth was reported to be coming back as Captain Kirk's father [S1.2]. He and Chris Pine hit contract trouble in 2018, according to The Hollywood Reporter [S1.2]. The Wrap now says Pine will return, as will Zachary Quinto, Zoe Saldana, Simon Pegg and Karl Urban [S1.2]. Its report is silent on Hemsworth [S1.2].

  Plenty else is unsettled. Three screenplays are said to remain in the running [S1.3]. Deadline adds that Paramount is still developing an R-rated spin-off from Quentin Tarantino [S1.3]. This would be Hawley's second feature, after the astronaut story Lucy in the Sky [S1.4]. Critics disliked that film [S1.4]. It cost $27 million and took in just $320,000 [S1.4]. The new Trek has neither a title nor an announced release date [S1.1][S1.4].
errors:
- kind: hedge
  right: Noah Hawley is close to a deal to write and direct the rebooted series' fourth film, The Wrap and Deadline report [S1.1].
  wrong: Noah Hawley has signed a deal to write and direct the rebooted series' fourth film, The Wrap and Deadline report [S1.1].
- kind: swap
  right: Justin Lin directed that one, with J.J. Abrams producing [S1.1].
  wrong: J.J. Abrams directed that one, with Justin Lin producing [S1.1].
- kind: speaker
  right: He and Chris Pine hit contract trouble in 2018, according to The Hollywood Reporter [S1.2].
  wrong: He and Chris Pine hit contract trouble in 2018, according to Box Office Mojo [S1.2].
- kind: name
  right: The Wrap now says Pine will return, as will Zachary Quinto, Zoe Saldana, Simon Pegg and Karl Urban [S1.2].
  wrong: The Wrap now says Pine will return, as will Zachary Quinto, Zoe Saldana, Simon Pegg and John Cho [S1.2].
- kind: citation
  right: Three screenplays are said to remain in the running [S1.3].
  wrong: Three screenplays are said to remain in the running [S1.1].
- kind: invented
  right: Critics disliked that film [S1.4].
  wrong: Critics disliked that film, chiefly for its slow pace and muddled ending [S1.4].
- kind: figure
  right: It cost $27 million and took in just $320,000 [S1.4].
  wrong: It cost $27 million and took in just $3.2 million [S1.4].
