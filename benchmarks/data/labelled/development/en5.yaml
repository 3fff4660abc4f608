language: en
sources:
- pages/en_macrumors.html
- pages/en_9to5mac.html
title: Smaller MacBook Pro tipped for a new keyboard as Apple gear goes on sale
body: |
  Apple intends to bring out a 13-inch MacBook Pro with a scissor-switch keyboard in the first six months of 2020, DigiTimes reports, citing industry sources [S1.1]. The Taiwanese outlet has an uneven record [S1.1]. It says the screen will stay at 13.3 inches [S1.2]. Wistron and Global Lighting Technologies are reportedly among the keyboard suppliers [S1.2].

  The 16-inch model already has a scissor design, derived mostly from the iMac's Magic Keyboard [S1.2]. That laptop also has a physical Esc key, but it is not known whether the smaller one will get one too [S1.3]. Analyst Ming-Chi Kuo has forecast that every Apple notebook, the MacBook Air included, will make the switch in 2020 [S1.3]. Few are likely to mourn the old design. Butterfly keyboards have been dogged by keys that stick, repeat or stop working, and Apple still fixes them at no charge [S1.4]. The cheapest 13-inch Pro got its latest update in July, two months after the pricier versions [S1.4].

  ## Monday's discounts

  Not everyone will want to wait. For one day, Amazon is selling a refurbished 12-inch MacBook with 256GB of storage for $700, almost $600 below its original price [S2.1]. Doubling the storage costs $200 more [S2.1]. Rakuten has AirPods with a wireless charging case at $150, or $49 less than usual [S2.2]. A 12.9-inch iPad Pro with 64GB has been cut by $200 to $799 [S2.4]. Ecobee's newest thermostat is $199 at Amazon, a price previously seen only on this year's Prime Day [S2.3]. Eve's door and window sensor is a quarter off, at $30 [S2.5].
errors:
- kind: negation
  right: The Taiwanese outlet has an uneven record [S1.1].
  wrong: The Taiwanese outlet has a consistently reliable record [S1.1].
- kind: name
  right: Wistron and Global Lighting Technologies are reportedly among the keyboard suppliers [S1.2].
  wrong: Pegatron and Global Lighting Technologies are reportedly among the keyboard suppliers [S1.2].
- kind: hedge
  right: That laptop also has a physical Esc key, but it is not known whether the smaller one will get one too [S1.3].
  wrong: That laptop also has a physical Esc key, and the smaller one is confirmed to get one too [S1.3].
- kind: speaker
  right: Analyst Ming-Chi Kuo has forecast that every Apple notebook, the MacBook Air included, will make the switch in 2020 [S1.3].
  wrong: DigiTimes has forecast that every Apple notebook, the MacBook Air included, will make the switch in 2020 [S1.3].
- kind: swap
  right: The cheapest 13-inch Pro got its latest update in July, two months after the pricier versions [S1.4].
  wrong: The cheapest 13-inch Pro got its latest update in May, two months before the pricier versions [S1.4].
- kind: figure
  right: Rakuten has AirPods with a wireless charging case at $150, or $49 less than usual [S2.2].
  wrong: Rakuten has AirPods with a wireless charging case at $150, or $65 less than usual [S2.2].
- kind: citation
  right: Ecobee's newest thermostat is $199 at Amazon, a price previously seen only on this year's Prime Day [S2.3].
  wrong: Ecobee's newest thermostat is $199 at Amazon, a price previously seen only on this year's Prime Day [S2.5].
