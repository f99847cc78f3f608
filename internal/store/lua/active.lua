-- The part of upkeep.lua that is an active room's own.

local operations = {}

function operations.tick()
  if advance(TICK_BATCH) then return {'more'} end
end

-- Takes requests that a node let pass by itself. One without a ticket is a request that is still open.
function operations.touch(requests)
  advance(VISIT_BATCH)
  local from = 1
  while from <= #requests do
    from = readRequest(requests, from)
    local row, forSeat
    if req.hasTicket then row, forSeat = appraise() else row = get(req.id) end
    if req.purpose == LEAVE then
      row = seatToAmend(row, forSeat)
      if row then occupy(row) end
    elseif not req.hasTicket then
      if row and row.state == INSIDE then
        prolong(row, req.seen)
        row.source = source
        put(row)
      end
    elseif row and row.state <= CALLED then
      occupy(row)
    elseif forSeat and (req.foreign or req.seen >= lastRemoval) then
      occupy(restoredSeat(row))
    end
  end
end

function operations.voids(after)
  return call('ZRANGEBYSCORE', KEYS[VOIDS], unpack('<d', after) + 1, '+inf', 'LIMIT', 0, TICK_BATCH)
end

local function forget(row, revoke)
  call('HDEL', KEYS[COUNTS], 'p' .. row.id)
  if row.state > CALLED then
    if revoke then void(row.id, row.joined, now + abandonAfter * 1.5) end
  else
    if revoke or row.leaving then
      cutShort(row, now)
      void(row.id, row.joined, row.ticketsLapse)
    end
    stopAwaitingCookie(row)
    -- A touch that is still on its way from before must not bring the row back.
    lastRemoval = now
    advance(VISIT_BATCH)
  end
end
