# Prometheus alert rules for waiting rooms. Test them with: promtool test rules alert-rules.test.yml
#
# Nodes that share a store each report the whole room's gauges, but count only their own requests. So the rules about a
# room drop the label instance. If your nodes differ in other labels too, such as pod, add those to each "without".
groups:
  - name: waiting-room
    rules:
      - alert: WaitingRoomLongWait
        expr: max without (instance) (caddy_waiting_room_eta_seconds > 1800 and caddy_waiting_room_opens_in_seconds == 0)
        for: 2m
        annotations:
          summary: "Newcomers to {{ $labels.room }} will wait {{ $value | humanizeDuration }}."

      - alert: WaitingRoomStalled
        expr: |
          max without (instance) (caddy_waiting_room_waiting > 0 and caddy_waiting_room_opens_in_seconds == 0)
          and sum without (instance) (increase(caddy_waiting_room_admissions_total[10m])) == 0
        for: 5m
        annotations:
          summary: "People are waiting in {{ $labels.room }}, and nobody has entered for a quarter of an hour."

      - alert: WaitingRoomTurningPeopleAway
        expr: sum without (instance) (rate(caddy_waiting_room_refusals_total{status=~"full|limited"}[5m])) > 1
        for: 2m
        annotations:
          summary: "{{ $labels.room }} refuses places as {{ $labels.status }}. See max_queue and joins_per_ip."

      - alert: WaitingRoomRejectingTickets
        expr: sum without (instance) (rate(caddy_waiting_room_tickets_rejected_total[5m])) > 1
        for: 5m
        annotations:
          summary: "Visitors of {{ $labels.room }} are losing their tickets. See bind, secret and trusted_proxies."

      - alert: WaitingRoomLeftReleased
        expr: max without (instance) (caddy_waiting_room_gate{gate="released"}) == 1
        for: 15m
        annotations:
          summary: "{{ $labels.room }} is still released, so nothing protects the backend."

      - alert: WaitingRoomBackendUnwell
        expr: max without (instance) (caddy_waiting_room_backend_unwell) == 1
        annotations:
          summary: "Many responses of the site behind {{ $labels.room }} fail or are slow."

      - alert: WaitingRoomStoreDown
        expr: caddy_waiting_room_store_up == 0
        for: 15s
        annotations:
          summary: "{{ $labels.instance }} cannot reach the store of {{ $labels.room }}."

      - alert: WaitingRoomNodeBusy
        expr: caddy_waiting_room_busy == 1
        for: 1m
        annotations:
          summary: "{{ $labels.instance }} is too busy to give every waiter of {{ $labels.room }} a position."

      - alert: WaitingRoomNearConnectionLimit
        expr: max without (room) (caddy_waiting_room_connections / caddy_waiting_room_connection_limit) > 0.7
        for: 1m
        annotations:
          summary: "{{ $labels.instance }} has {{ $value | humanizePercentage }} of the connections that its descriptors and memory allow."

      - alert: WaitingRoomClusterMisconfigured
        expr: max without (instance) (caddy_waiting_room_store_warnings) > 0
        for: 2m
        annotations:
          summary: "The nodes of {{ $labels.room }} differ or one has vanished, or its store is slow or may drop keys. See the room's status."
