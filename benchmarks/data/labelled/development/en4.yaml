language: en
sources:
- pages/en_wired.html
title: Digital banks court Americans who are short of cash
body: |
  So-called challenger banks, popular for several years in Europe and Australia, are beginning to draw notice in the United States [S1.1]. They earn money much as other banks do, through lending, interest on deposits and a share of card payments [S1.2]. The difference lies in the pitch.

  Chime and Varo let customers get their wages as much as two days early [S1.3]. Checking often costs nothing, and an account can be $50 or $100 overdrawn before fees begin [S1.3]. Some of these firms are not banks at all, and leave partner banks to carry out the transactions [S1.4]. Others have sought charters of their own [S1.4].

  ## A large market

  Nearly four in five Americans get by from one payday to the next [S1.5]. The country's student debt stands at $1.5 trillion, which researchers think is making it harder for millennials to buy homes and start families [S1.5]. Over 40 percent of households owe money on credit cards, with the average balance above $5,000 [S1.5]. At the Money 20/20 conference in October, participants described the next generation's shaky finances as an opportunity as well as a problem [S1.7].

  The author of the commentary sees a warning in the gig economy, noting that drivers earned less as Uber and Lyft expanded [S1.9][S1.10]. Uber itself recently moved into finance with a service that lets drivers collect their earnings at once instead of weekly [S1.8]. Bigger technology companies are circling too: Apple has a credit card, Amazon lends to small businesses and Google has checking accounts on the way [S1.14]. The writer expects established banks to buy some of the newcomers [S1.14]. Others will fail, the piece predicts, and the perks will shrink as the need for revenue grows [S1.15]. The deeper trouble, it argues, is that no such startup can undo four decades of flat wages [S1.16]. Convenience only goes so far.
errors:
- kind: name
  right: So-called challenger banks, popular for several years in Europe and Australia, are beginning to draw notice in the United States [S1.1].
  wrong: So-called challenger banks, popular for several years in Europe and Canada, are beginning to draw notice in the United States [S1.1].
- kind: hedge
  right: Others have sought charters of their own [S1.4].
  wrong: Others have been granted charters of their own [S1.4].
- kind: figure
  right: Over 40 percent of households owe money on credit cards, with the average balance above $5,000 [S1.5].
  wrong: Some 78 percent of households owe money on credit cards, with the average balance above $5,000 [S1.5].
- kind: citation
  right: At the Money 20/20 conference in October, participants described the next generation's shaky finances as an opportunity as well as a problem [S1.7].
  wrong: At the Money 20/20 conference in October, participants described the next generation's shaky finances as an opportunity as well as a problem [S1.3].
- kind: invented
  right: Uber itself recently moved into finance with a service that lets drivers collect their earnings at once instead of weekly [S1.8].
  wrong: Under pressure from striking drivers, Uber itself recently moved into finance with a service that lets drivers collect their earnings at once instead of weekly [S1.8].
- kind: swap
  right: 'Bigger technology companies are circling too: Apple has a credit card, Amazon lends to small businesses and Google has checking accounts on the way [S1.14].'
  wrong: 'Bigger technology companies are circling too: Apple has a credit card, Google lends to small businesses and Amazon has checking accounts on the way [S1.14].'
- kind: speaker
  right: The deeper trouble, it argues, is that no such startup can undo four decades of flat wages [S1.16].
  wrong: The deeper trouble, one neo-bank chief executive argues, is that no such startup can undo four decades of flat wages [S1.16].
