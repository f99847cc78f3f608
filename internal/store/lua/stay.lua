-- Returns the identity's row, after taking away a seat that the rules no longer allow.
local function currentRow()
  local row = get(req.id)
  if not row or row.state > CALLED then return row end
  if row.state == CALLED and early then return requeue(row) end
  if row.state == CALLED or now < stayEnds(row.entered, row.extended) then return row end
  cutShort(row, now)
  endStay(row)
  callWaiters(VISIT_BATCH)
end

-- Returns the identity's row, and what the ticket is good for if there is none.
local function appraise()
  local row = currentRow()
  -- A waiter's row holds whatever became of the ticket, and most requests are a waiter's.
  if row and row.state > CALLED and req.forSeat == 0 and not req.foreign then return row, false, false end
  local spent = size[SPENT] > 0 and call('HGET', KEYS[ROWS], 's' .. req.id)
  if spent and req.joined <= unpack('<d', spent) or req.issued <= clearedAt then return row, false, false end
  local forSeat, forPlace = now < min(req.forSeat, stayEnds(req.entered, req.extended)), now < req.forPlace
  if req.foreign and req.crowded and (forSeat or forPlace) then recoverFrom(req.epoch) end
  return row, forSeat, forPlace
end

-- Returns the seat that a LEAVE or an EXTEND is about, if there is one.
local function seatToAmend(row, forSeat)
  if row and row.state <= CALLED then return row.state == INSIDE and row.joined == req.joined and row end
  return forSeat and req.hasTicket and restoredSeat(row)
end
