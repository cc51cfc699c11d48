# Written by `troth connect`, which will overwrite it.
name: troth
title: Troth
description: Recalls your reviewed memory before each turn, and proposes what you say for review.
version: 1.0.0
