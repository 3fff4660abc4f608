language: en
sources:
- pages/en_sciencealert.html
title: Astronomers catch a whiff of water over Europa
body: |
  One of Jupiter's moons has given up a long-kept secret. Researchers led from NASA's Goddard center have confirmed that water vapor is present above Europa [S1.1]. The agency ranks the icy moon among its top targets in the hunt for alien life [S1.1]. Lucas Paganini, who led the work, called vapor "the next best thing" to finding liquid water [S1.1]. The results appeared on Monday in Nature Astronomy [S1.2].

  ## A faint signal

  The moon was giving off enough vapor to fill an Olympic pool in minutes [S1.2]. Even so, the amount was barely detectable from Earth [S1.2]. The team relied on Hawaii's Keck Observatory, which reads an atmosphere's chemistry from infrared light [S1.2]. Sixteen of its 17 observations showed no vapor [S1.2]. The authors think Europa vents less water than earlier estimates suggested, with stronger local bursts only rarely [S1.3].

  The idea itself is hardly new. Over 20 years ago, the Galileo probe picked up signs of a fluid that conducts electricity [S1.3]. An analysis of those readings in 2018 pointed to huge plumes, and Hubble data lent support [S1.3].

  ## Going closer

  Goddard scientist Avi Mandell said the team had worked carefully to weed out possible contaminants, but that a nearer look would be needed in the end [S1.4]. NASA's Europa Clipper mission could provide one as early as 2023 [S1.4]. It is to carry cameras, spectrometers and radar, and to study how thick the ice is over 45 flybys [S1.5].
errors:
- kind: name
  right: Researchers led from NASA's Goddard center have confirmed that water vapor is present above Europa [S1.1].
  wrong: Researchers led from NASA's Jet Propulsion Laboratory have confirmed that water vapor is present above Europa [S1.1].
- kind: speaker
  right: Lucas Paganini, who led the work, called vapor "the next best thing" to finding liquid water [S1.1].
  wrong: Avi Mandell, a planetary scientist, called vapor "the next best thing" to finding liquid water [S1.1].
- kind: citation
  right: The results appeared on Monday in Nature Astronomy [S1.2].
  wrong: The results appeared on Monday in Nature Astronomy [S1.4].
- kind: invented
  right: Sixteen of its 17 observations showed no vapor [S1.2].
  wrong: Sixteen of its 17 observations showed no vapor because clouds hung over the summit [S1.2].
- kind: negation
  right: The authors think Europa vents less water than earlier estimates suggested, with stronger local bursts only rarely [S1.3].
  wrong: The authors think Europa vents more water than earlier estimates suggested, with stronger local bursts only rarely [S1.3].
- kind: hedge
  right: NASA's Europa Clipper mission could provide one as early as 2023 [S1.4].
  wrong: NASA's Europa Clipper mission provided one in 2023 [S1.4].
- kind: figure
  right: It is to carry cameras, spectrometers and radar, and to study how thick the ice is over 45 flybys [S1.5].
  wrong: It is to carry cameras, spectrometers and radar, and to study how thick the ice is over 17 flybys [S1.5].
