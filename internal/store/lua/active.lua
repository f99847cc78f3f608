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
    local row, forSeat = appraise()
    if not req.hasTicket then
      if row and row.state == INSIDE then
        prolong(row, req.seen)
        row.source = source
        put(row)
      end
    elseif row and row.state <= CALLED then
      occupy(row)
    elseif forSeat and (req.foreign or req.seen >= lastRemoval) then
      if row then delete(row) end
      occupy(restoredSeat())
    end
  end
end

local function forget(row)
  if row.state <= CALLED then
    stopAwaitingCookie(row)
    -- A touch that is still on its way from before must not bring the row back.
    lastRemoval = now
    advance(VISIT_BATCH)
  end
end
