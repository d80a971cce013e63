(* Sums, permutations and sorting of lists, and the signs of quotients. Nothing here is about the game. *)

From Coq Require Export Lra Lia Psatz Morphisms.
Require Export Statements.

(** * Quotients *)

Lemma div_nonneg a b : 0 <= a -> 0 < b -> 0 <= a / b.
Proof. intros. apply Rmult_le_pos; [lra | left; now apply Rinv_0_lt_compat]. Qed.

Lemma div_le_iff a b c d : 0 < b -> 0 < d -> (a / b <= c / d <-> a * d <= c * b).
Proof.
  intros. assert (0 < b * d) by nra.
  replace (a * d) with (a / b * (b * d)) by (field; lra).
  replace (c * b) with (c / d * (b * d)) by (field; lra).
  split; nra.
Qed.

Lemma div_lt_iff a b c d : 0 < b -> 0 < d -> (a / b < c / d <-> a * d < c * b).
Proof. intros. pose proof (div_le_iff c d a b). lra. Qed.

Lemma cross_le a b c d : a / b <= c / d -> 0 < b -> 0 < d -> a * d <= c * b.
Proof. pose proof (div_le_iff a b c d). tauto. Qed.

Lemma cross_lt a b c d : a / b < c / d -> 0 < b -> 0 < d -> a * d < c * b.
Proof. pose proof (div_lt_iff a b c d). tauto. Qed.

(* [difference x y top bottom], where y − x = top/bottom and bottom > 0, ties the order of x and y to top's sign. *)
Lemma difference x y top bottom : 0 < bottom -> (y - x) * bottom = top ->
  (x < y <-> 0 < top) /\ (y < x <-> top < 0).
Proof. intros ? <-. repeat split; nra. Qed.

Lemma less_by x y top bottom : 0 < bottom -> (y - x) * bottom = top -> 0 < top -> x < y.
Proof. intros ? <-. nra. Qed.

Lemma at_most_by x y top bottom : 0 < bottom -> (y - x) * bottom = top -> 0 <= top -> x <= y.
Proof. intros ? <-. nra. Qed.

Ltac positive := repeat first [assumption | lra | apply Rmult_lt_0_compat | apply Rinv_0_lt_compat | apply pow_lt].

(** * Sums *)

Section Sums.
  Context {A : Type}.
  Implicit Types (f g : A -> R) (l : list A).

  Lemma sum_app f l l' : sum f (l ++ l') = sum f l + sum f l'.
  Proof. induction l; simpl; lra. Qed.

  Global Instance sum_proper f : Proper (@Permutation A ==> eq) (sum f).
  Proof. induction 1; simpl; lra. Qed.

  Lemma sum_le f g l : (forall x, In x l -> f x <= g x) -> sum f l <= sum g l.
  Proof. induction l; simpl; intros; [lra | apply Rplus_le_compat; auto]. Qed.

  Lemma sum_eq f g l : (forall x, In x l -> f x = g x) -> sum f l = sum g l.
  Proof. induction l; simpl; intros; [lra | f_equal; auto]. Qed.

  Lemma sum_linear a f b g l : sum (fun x => a * f x + b * g x) l = a * sum f l + b * sum g l.
  Proof. induction l; simpl; lra. Qed.

  Lemma sum_times a f l : sum (fun x => a * f x) l = a * sum f l.
  Proof. induction l; simpl; lra. Qed.

  Lemma sum_nonneg f l : (forall x, In x l -> 0 <= f x) -> 0 <= sum f l.
  Proof. induction l; simpl; intros; [lra | apply Rplus_le_le_0_compat; auto]. Qed.

  Lemma sum_repeat f x k : sum f (repeat x k) = INR k * f x.
  Proof. induction k; [simpl; lra | rewrite S_INR; simpl; lra]. Qed.

  Lemma take_out (x : A) l : In x l -> exists rest, Permutation l (x :: rest).
  Proof. intros (a & b & ->)%in_split. exists (a ++ b). symmetry. apply Permutation_middle. Qed.

  Lemma sum_member f l x : (forall y, In y l -> 0 <= f y) -> In x l -> f x <= sum f l.
  Proof.
    intros Hf (rest & E)%take_out. rewrite E. simpl.
    enough (0 <= sum f rest) by lra. apply sum_nonneg. intros y Hy. apply Hf. rewrite E. now right.
  Qed.

  Lemma sum_pos f l : l <> [] -> (forall x, In x l -> 0 < f x) -> 0 < sum f l.
  Proof.
    destruct l as [|x l]; [easy|]. intros _ Hf. apply Rlt_le_trans with (f x); [apply Hf; now left|].
    apply sum_member; [intros; left; auto | now left].
  Qed.

  (* Two ways to cut one list have a common refinement. *)
  Lemma refine_cuts l : forall l' S T, Permutation (l ++ l') (S ++ T) -> exists S1 T1 S2 T2,
    Permutation l (S1 ++ T1) /\ Permutation l' (S2 ++ T2) /\ Permutation S (S1 ++ S2) /\ Permutation T (T1 ++ T2).
  Proof.
    induction l as [|x l IH]; simpl; intros l' S T E; [now exists [], [], S, T|].
    assert (Hx : In x (S ++ T)) by (rewrite <- E; now left).
    apply in_app_or in Hx as [(S' & E')%take_out | (T' & E')%take_out]; rewrite E' in E.
    - apply Permutation_cons_inv, IH in E as (S1 & T1 & S2 & T2 & ? & ? & ? & ?).
      exists (x :: S1), T1, S2, T2. rewrite E'. simpl. auto.
    - apply Permutation_cons_app_inv, IH in E as (S1 & T1 & S2 & T2 & ? & ? & ? & ?).
      exists S1, (x :: T1), S2, T2. rewrite E'. simpl. auto using Permutation_cons_app.
  Qed.

  Lemma cut_of_cons x l S T : Permutation (x :: l) (S ++ T) ->
    (exists S', Permutation S (x :: S') /\ Permutation l (S' ++ T)) \/
    (exists T', Permutation T (x :: T') /\ Permutation l (S ++ T')).
  Proof.
    intros E. assert (Hx : In x (S ++ T)) by (rewrite <- E; now left).
    apply in_app_or in Hx as [(S' & E')%take_out | (T' & E')%take_out]; rewrite E' in E.
    - left. exists S'. eauto using Permutation_cons_inv.
    - right. exists T'. eauto using Permutation_cons_app_inv.
  Qed.

  Lemma cut_of_nil (S T : list A) : Permutation [] (S ++ T) -> S = [] /\ T = [].
  Proof. now intros E%Permutation_nil%app_eq_nil. Qed.

  Lemma cut_of_repeat (x : A) k S T : Permutation (repeat x k) (S ++ T) ->
    S = repeat x (length S) /\ (length S <= k)%nat.
  Proof.
    intros E. split.
    - apply Forall_eq_repeat, Forall_forall. intros y Hy. symmetry. apply (repeat_spec k). rewrite E.
      auto with datatypes.
    - apply Permutation_length in E. rewrite repeat_length, app_length in E. lia.
  Qed.

  Lemma take_out_two (x y : A) l : In x l -> In y l -> x <> y -> exists rest, Permutation l (x :: y :: rest).
  Proof.
    intros (l' & E)%take_out Hy ?. rewrite E in Hy. destruct Hy as [| (rest & E')%take_out]; [easy|].
    exists rest. now rewrite E, E'.
  Qed.

  Lemma empty_or_not l : l = [] \/ l <> [].
  Proof. destruct l; [now left | now right]. Qed.

  Global Instance forall_proper (P : A -> Prop) : Proper (@Permutation A ==> iff) (Forall P).
  Proof. intros l l' E. split; apply Permutation_Forall; easy. Qed.

  Global Instance concat_proper : Proper (@Permutation (list A) ==> @Permutation A) (@concat A).
  Proof.
    induction 1; simpl; eauto using Permutation_app_head, Permutation_app_swap_app, Permutation_trans.
  Qed.
End Sums.

Lemma sum_map {A B} (f : B -> R) (g : A -> B) l : sum f (map g l) = sum (fun x => f (g x)) l.
Proof. induction l; simpl; lra. Qed.

Lemma sum_concat {A} (f : A -> R) P : sum f (concat P) = sum (sum f) P.
Proof. induction P; simpl; [|rewrite sum_app]; lra. Qed.

Definition count {A} (l : list A) := sum (fun _ => 1) l.

(** * Permutations of sizes, which [permutation] settles by counting each size *)

Lemma same_sums (l l' : list R) : (forall f, sum f l = sum f l') -> Permutation l l'.
Proof.
  intros E. apply (Permutation_count_occ Req_EM_T). intros x. apply INR_eq.
  assert (H : forall l, INR (count_occ Req_EM_T l x) = sum (fun y => if Req_EM_T y x then 1 else 0) l).
  { intros k. induction k as [|y k IH]; [easy|]. cbn [count_occ sum]. destruct Req_EM_T; rewrite ?S_INR; lra. }
  now rewrite !H.
Qed.

Lemma equal_permutes (l l' : list R) : l = l' -> Permutation l l'.
Proof. now intros ->. Qed.

Ltac permutation :=
  let f := fresh "f" in
  apply same_sums; intros f;
  repeat match goal with E : @Permutation R _ _ |- _ => apply (sum_proper f) in E; revert E end;
  repeat (progress cbn [sum concat] || rewrite sum_app); intros; lra.

(** * Order *)

Definition below (S T : list R) := forall s t, In s S -> In t T -> s <= t.

Fixpoint insert x l :=
  match l with [] => [x] | y :: rest => if Rle_dec x y then x :: l else y :: insert x rest end.
Definition sort l := fold_right insert [] l.
Notation ascending := (StronglySorted Rle).

Lemma insert_permutes x l : Permutation (insert x l) (x :: l).
Proof. induction l; simpl; [|destruct Rle_dec]; permutation. Qed.

Lemma sort_permutes l : Permutation (sort l) l.
Proof. induction l; simpl; [|rewrite insert_permutes]; auto. Qed.

Lemma sort_ascends l : ascending (sort l).
Proof.
  induction l as [|x l IH]; simpl; [constructor|].
  induction IH as [|y rest Hrest IH Hy]; simpl; [repeat constructor|].
  destruct Rle_dec.
  - constructor; [now constructor|]. constructor; [easy|]. eapply Forall_impl, Hy. simpl. intros. lra.
  - constructor; auto. rewrite insert_permutes. constructor; auto. lra.
Qed.

Lemma ascending_app S T : ascending (S ++ T) <-> ascending S /\ ascending T /\ below S T.
Proof.
  unfold below. induction S as [|x S IH]; simpl; [intuition constructor|]. split.
  - intros ((HS & HT & Hb)%IH & (H1 & H2)%Forall_app)%StronglySorted_inv. rewrite Forall_forall in H2.
    repeat split; [now constructor | easy | intros s t [<- | ?]; auto].
  - intros ((HS & Hx)%StronglySorted_inv & HT & Hb). constructor; [apply IH; auto|].
    apply Forall_app. split; [easy | apply Forall_forall; auto].
Qed.

Lemma sorted_ascends l : Sorted Rle l -> ascending l.
Proof. apply Sorted_StronglySorted. exact Rle_trans. Qed.

Lemma smallest l : l <> [] -> exists x, In x l /\ Forall (fun y => x <= y) l.
Proof.
  intros Hl. pose proof (sort_ascends l) as H. pose proof (sort_permutes l) as E.
  destruct H as [|x rest _ Hx]; [now apply Permutation_nil in E|].
  exists x. rewrite <- E. split; [now left | constructor; [lra | easy]].
Qed.

Lemma largest l : l <> [] -> exists x, In x l /\ Forall (fun y => y <= x) l.
Proof.
  intros Hl. destruct (smallest (map Ropp l)) as (y & (x & <- & Hx)%in_map_iff & H); [now destruct l|].
  exists x. split; [easy|]. rewrite Forall_map in H. eapply Forall_impl, H. simpl. intros. lra.
Qed.
