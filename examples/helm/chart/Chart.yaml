apiVersion: v2
name: gateway-operator
description: A chart with no values for extra volumes, as many have
version: 0.3.0
appVersion: 0.3.0
