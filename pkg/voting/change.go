package voting

import "bellwether/pkg/step"

// Change is one difference to the votes that count. Expiry is not a change:
// only the seeder knows the clock across ingesters, so it drops old votes itself.
//
//	OpStep                a Vote starts to count
//	OpRetract             a Vote stops counting; it is as it was given, but for a blanked Post
//	OpFollow, OpUnfollow  Target starts or stops following Source
//	OpErase               Target is gone, with all that names it
//	OpName                Target has had the handle TargetName since Time
//	OpHide, OpUnhide      Target is hidden, or shown again, since Time
//	OpPurge               Target has lost its steps and its handle up to Time
//	OpPost                Post has the Text, and the author Source if that is known, until the floor passes Time;
//	                      otherwise Target is the source of its step at First, or is gone if the Text is too;
//	                      with no Post, the author is gone, and so are the name and the text of the Cascade
//	OpDelete              Post, which is also in Target, is gone with its text and its votes
//
// A hide, an unhide and a purge only give notice. The votes and follows that they
// remove or bring back come as changes of their own, in the same update.
type Change struct {
	Op        step.Op
	Partition int32 // the [Home] of Target
	Vote
	Standing *Standing // of Target, after an erase, hide, unhide, purge or delete; otherwise nil
	First    step.Time // of a post's earliest record
}
