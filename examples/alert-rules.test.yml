# Tests of alert-rules.yml. Each series has a sample a minute, and "5+2x30" is 5, then 2 more each time, 30 times.
rule_files: [alert-rules.yml]
tests:
  - name: one node is idle while the other admits
    interval: 1m
    input_series:
      - series: caddy_waiting_room_waiting{room="shop",instance="a"}
        values: 50x30
      - series: caddy_waiting_room_waiting{room="shop",instance="b"}
        values: 50x30
      - series: caddy_waiting_room_opens_in_seconds{room="shop",instance="a"}
        values: 0x30
      - series: caddy_waiting_room_opens_in_seconds{room="shop",instance="b"}
        values: 0x30
      - series: caddy_waiting_room_admissions_total{room="shop",instance="a"}
        values: 0+20x30
      - series: caddy_waiting_room_admissions_total{room="shop",instance="b"}
        values: 0x30
    alert_rule_test:
      - {eval_time: 30m, alertname: WaitingRoomStalled, exp_alerts: []}

  - name: no node admits after minute 5, though another room does
    interval: 1m
    input_series:
      - series: caddy_waiting_room_waiting{room="shop",instance="a"}
        values: 50x30
      - series: caddy_waiting_room_waiting{room="shop",instance="b"}
        values: 50x30
      - series: caddy_waiting_room_opens_in_seconds{room="shop",instance="a"}
        values: 0x30
      - series: caddy_waiting_room_opens_in_seconds{room="shop",instance="b"}
        values: 0x30
      - series: caddy_waiting_room_admissions_total{room="shop",instance="a"}
        values: 0+20x5 100x25
      - series: caddy_waiting_room_admissions_total{room="shop",instance="b"}
        values: 0+20x5 100x25
      - series: caddy_waiting_room_admissions_total{room="other",instance="a"}
        values: 0+20x30
    alert_rule_test:
      - {eval_time: 18m, alertname: WaitingRoomStalled, exp_alerts: []}
      - eval_time: 21m
        alertname: WaitingRoomStalled
        exp_alerts:
          - exp_labels: {room: shop}
            exp_annotations:
              summary: People are waiting in shop, and nobody has entered for a quarter of an hour.

  - name: the room opens at minute 30
    interval: 1m
    input_series:
      - series: caddy_waiting_room_waiting{room="shop",instance="a"}
        values: 50x40
      - series: caddy_waiting_room_eta_seconds{room="shop",instance="a"}
        values: 3600x40
      - series: caddy_waiting_room_opens_in_seconds{room="shop",instance="a"}
        values: 1800-60x30 0x10
      - series: caddy_waiting_room_admissions_total{room="shop",instance="a"}
        values: 0x30 20+20x10
    alert_rule_test:
      - {eval_time: 29m, alertname: WaitingRoomStalled, exp_alerts: []}
      - {eval_time: 29m, alertname: WaitingRoomLongWait, exp_alerts: []}
      - {eval_time: 36m, alertname: WaitingRoomStalled, exp_alerts: []}

  - name: nobody waits
    interval: 1m
    input_series:
      - series: caddy_waiting_room_waiting{room="shop",instance="a"}
        values: 0x30
      - series: caddy_waiting_room_opens_in_seconds{room="shop",instance="a"}
        values: 0x30
      - series: caddy_waiting_room_admissions_total{room="shop",instance="a"}
        values: 7x30
    alert_rule_test:
      - {eval_time: 30m, alertname: WaitingRoomStalled, exp_alerts: []}

  - name: the wait grows past half an hour
    interval: 1m
    input_series:
      - series: caddy_waiting_room_eta_seconds{room="shop",instance="a"}
        values: 1800x5 2400x5
      - series: caddy_waiting_room_eta_seconds{room="shop",instance="b"}
        values: 1800x5 2400x5
      - series: caddy_waiting_room_opens_in_seconds{room="shop",instance="a"}
        values: 0x12
      - series: caddy_waiting_room_opens_in_seconds{room="shop",instance="b"}
        values: 0x12
    alert_rule_test:
      - {eval_time: 5m, alertname: WaitingRoomLongWait, exp_alerts: []}
      - eval_time: 9m
        alertname: WaitingRoomLongWait
        exp_alerts:
          - exp_labels: {room: shop}
            exp_annotations:
              summary: Newcomers to shop will wait 40m 0s.

  - name: two nodes pass the limits only together
    interval: 1m
    input_series:
      - series: caddy_waiting_room_refusals_total{room="shop",instance="a",status="full"}
        values: 0+45x15
      - series: caddy_waiting_room_refusals_total{room="shop",instance="b",status="full"}
        values: 0+45x15
      - series: caddy_waiting_room_refusals_total{room="shop",instance="a",status="waiting"}
        values: 0+900x15
      - series: caddy_waiting_room_tickets_rejected_total{room="shop",instance="a"}
        values: 0+45x15
      - series: caddy_waiting_room_tickets_rejected_total{room="shop",instance="b"}
        values: 0+45x15
    alert_rule_test:
      - {eval_time: 2m, alertname: WaitingRoomTurningPeopleAway, exp_alerts: []}
      - eval_time: 15m
        alertname: WaitingRoomTurningPeopleAway
        exp_alerts:
          - exp_labels: {room: shop, status: full}
            exp_annotations:
              summary: shop refuses places as full. See max_queue and joins_per_ip.
      - {eval_time: 5m, alertname: WaitingRoomRejectingTickets, exp_alerts: []}
      - eval_time: 15m
        alertname: WaitingRoomRejectingTickets
        exp_alerts:
          - exp_labels: {room: shop}
            exp_annotations:
              summary: Visitors of shop are losing their tickets. See bind, secret and trusted_proxies.

  - name: the gate is left released
    interval: 1m
    input_series:
      - series: caddy_waiting_room_gate{room="shop",instance="a",gate="released"}
        values: 1x20
      - series: caddy_waiting_room_gate{room="shop",instance="b",gate="released"}
        values: 1x20
      - series: caddy_waiting_room_gate{room="other",instance="a",gate="normal"}
        values: 1x20
    alert_rule_test:
      - {eval_time: 14m, alertname: WaitingRoomLeftReleased, exp_alerts: []}
      - eval_time: 16m
        alertname: WaitingRoomLeftReleased
        exp_alerts:
          - exp_labels: {room: shop, gate: released}
            exp_annotations:
              summary: shop is still released, so nothing protects the backend.

  - name: nodes have trouble from minute 3
    interval: 1m
    input_series:
      - series: caddy_waiting_room_store_up{room="shop",instance="a"}
        values: 1x2 0x7
      - series: caddy_waiting_room_store_up{room="shop",instance="b"}
        values: 1x10
      - series: caddy_waiting_room_busy{room="shop",instance="a"}
        values: 0x10
      - series: caddy_waiting_room_busy{room="shop",instance="b"}
        values: 0x2 1x7
      - series: caddy_waiting_room_store_warnings{room="shop",instance="a"}
        values: 0x2 1x7
      - series: caddy_waiting_room_store_warnings{room="shop",instance="b"}
        values: 0x2 1x7
      - series: caddy_waiting_room_connections{room="shop",instance="a"}
        values: 600x2 750x7
      - series: caddy_waiting_room_connection_limit{room="shop",instance="a"}
        values: 1000x10
      - series: caddy_waiting_room_backend_unwell{room="shop",instance="a"}
        values: 0x2 1x7
    alert_rule_test:
      - {eval_time: 2m, alertname: WaitingRoomBackendUnwell, exp_alerts: []}
      - eval_time: 6m
        alertname: WaitingRoomBackendUnwell
        exp_alerts:
          - exp_labels: {room: shop}
            exp_annotations:
              summary: Many responses of the site behind shop fail or are slow.
      - {eval_time: 2m, alertname: WaitingRoomNearConnectionLimit, exp_alerts: []}
      - eval_time: 6m
        alertname: WaitingRoomNearConnectionLimit
        exp_alerts:
          - exp_labels: {instance: a}
            exp_annotations:
              summary: a has 75% of the connections that its descriptors and memory allow.
      - {eval_time: 2m, alertname: WaitingRoomStoreDown, exp_alerts: []}
      - eval_time: 6m
        alertname: WaitingRoomStoreDown
        exp_alerts:
          - exp_labels: {room: shop, instance: a}
            exp_annotations:
              summary: a cannot reach the store of shop.
      - {eval_time: 3m, alertname: WaitingRoomNodeBusy, exp_alerts: []}
      - eval_time: 6m
        alertname: WaitingRoomNodeBusy
        exp_alerts:
          - exp_labels: {room: shop, instance: b}
            exp_annotations:
              summary: b is too busy to give every waiter of shop a position.
      - {eval_time: 2m, alertname: WaitingRoomClusterMisconfigured, exp_alerts: []}
      - eval_time: 6m
        alertname: WaitingRoomClusterMisconfigured
        exp_alerts:
          - exp_labels: {room: shop}
            exp_annotations:
              summary: >-
                The nodes of shop differ or one has vanished, or its store is slow or may drop keys.
                See the room's status.
